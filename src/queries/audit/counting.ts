import { HOUR } from '../../support/units.ts';

export interface Counted {
  count: number;
}

/** A map that forgets its less frequent half when it is full, so that memory does not grow with a log. */
export class Frequent<Key, Value extends Counted> {
  private readonly entries = new Map<Key, Value>();
  /** Whether anything was forgotten. If so, the counts are lower bounds. */
  forgot = false;

  constructor(private readonly capacity: number) {}

  get size(): number {
    return this.entries.size;
  }

  get(key: Key): Value | undefined {
    return this.entries.get(key);
  }

  add(key: Key, value: Value): Value {
    if (this.entries.size >= this.capacity) this.forgetHalf();
    this.entries.set(key, value);
    return value;
  }

  /** The most frequent first. */
  ranked(): [Key, Value][] {
    return [...this.entries].sort(([, a], [, b]) => b.count - a.count);
  }

  /** Among equals the oldest go, so that a newcomer has time to be seen again. */
  private forgetHalf(): void {
    const counts = Float64Array.from(this.entries.values(), ({ count }) => count).sort();
    const half = counts.length >> 1;
    const median = counts[half] ?? 0;
    let equalsToDrop = half - counts.indexOf(median);
    this.entries.forEach(({ count }, key) => {
      if (count < median || (count === median && equalsToDrop-- > 0)) this.entries.delete(key);
    });
    this.forgot = true;
  }
}

const HOURS_KEPT = 64;

/** Finds the busiest hour of the clock, in whatever order the times come. */
export class BusiestHour {
  count = 0;
  /** When it began. */
  start = 0;
  private hours?: Frequent<number, Counted>;

  add(time: number | undefined): void {
    if (time === undefined) return;
    const hour = Math.floor(time / HOUR);
    // Most shapes of a varied log are seen in one hour only, and need no map.
    if (!this.hours && (this.count === 0 || hour * HOUR === this.start)) {
      this.count++;
      this.start = hour * HOUR;
      return;
    }
    if (!this.hours) {
      this.hours = new Frequent(HOURS_KEPT);
      this.hours.add(this.start / HOUR, { count: this.count });
    }
    const counted = this.hours.get(hour) ?? this.hours.add(hour, { count: 0 });
    if (++counted.count > this.count) [this.count, this.start] = [counted.count, hour * HOUR];
  }
}
