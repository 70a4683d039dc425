import { setTimeout as sleep } from 'node:timers/promises';
import pLimit, { type LimitFunction } from 'p-limit';
import { SECOND } from '../support/units.ts';
import { Failure } from './failure.ts';

/** An answer is late when it takes this much longer than the quickest so far, which stands for the network's share. */
const LATE = 250;
/** How often the limit is reviewed. */
const WINDOW = SECOND;
/** Timers are coarse, so calls may catch up on this much lost time. */
const RATE_SLACK = 20;

/**
 * Bounds the calls in flight and their rate, and halves the bound while most answers are late.
 *
 * The test is lateness, not a rise in latency. A healthy server that these calls keep busy answers more slowly the more
 * of them wait, and a quarter of a second of waiting work still keeps it busy: backing off to there costs no throughput.
 */
export class Pacer {
  private readonly limit: LimitFunction;
  private nextStart = 0;
  private quickest = Number.POSITIVE_INFINITY;
  private window = { start: performance.now(), answers: 0, late: 0 };

  constructor(
    private readonly ceiling: number,
    private readonly maxRate: number | undefined,
    private readonly signal?: AbortSignal,
  ) {
    this.limit = pLimit(ceiling);
  }

  get concurrency(): number {
    return this.limit.concurrency;
  }

  /** A `slow` call takes long by nature, so its time is not judged. */
  run<T>(call: () => Promise<T>, slow = false): Promise<T> {
    return this.limit(async () => {
      if (this.maxRate) await this.turn(this.maxRate);
      const start = performance.now();
      try {
        const result = await call();
        const latency = performance.now() - start;
        if (latency < this.quickest) this.quickest = latency;
        this.observe(!slow && latency > this.quickest + LATE);
        return result;
      } catch (error) {
        if (error instanceof Failure) this.observe(true);
        throw error;
      }
    });
  }

  private async turn(rate: number): Promise<void> {
    const now = performance.now();
    const start = Math.max(this.nextStart, now - RATE_SLACK);
    this.nextStart = start + SECOND / rate;
    // An abort only ends the wait: the call itself then fails with the reason.
    if (start > now) await sleep(start - now, undefined, { signal: this.signal }).catch(() => {});
  }

  private observe(late: boolean): void {
    const { window, limit } = this;
    window.answers++;
    if (late) window.late++;
    const now = performance.now();
    if (now - window.start < WINDOW) return;
    const struggling = window.late > window.answers / 2;
    limit.concurrency = Math.min(this.ceiling, Math.ceil(limit.concurrency * (struggling ? 0.5 : 1.5)));
    this.window = { start: now, answers: 0, late: 0 };
  }
}
