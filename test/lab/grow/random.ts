const RANGE = 2 ** 32;

/** A seeded generator (SplitMix32), so that one seed always grows the same warehouse. */
export class Random {
  constructor(private state: number) {}

  /** A whole number from 0 up to, and not including, `limit`. */
  below(limit: number): number {
    return Math.floor(this.fraction() * limit);
  }

  gaussian(): number {
    return Math.sqrt(-2 * Math.log(1 - this.fraction())) * Math.cos(2 * Math.PI * this.fraction());
  }

  /** Sixteen hexadecimal digits. */
  hex(): string {
    return this.below(RANGE).toString(16).padStart(8, '0') + this.below(RANGE).toString(16).padStart(8, '0');
  }

  private fraction(): number {
    this.state = (this.state + 0x9e3779b9) | 0;
    let bits = Math.imul(this.state ^ (this.state >>> 16), 0x21f0aaad);
    bits = Math.imul(bits ^ (bits >>> 15), 0x735a2d97);
    return ((bits ^ (bits >>> 15)) >>> 0) / RANGE;
  }
}
