/** The rows that a report's table shows. Its findings are never cut. */
export const TOP_ROWS = 10;

/** The items with the highest positive scores, highest first. Equal ones keep their order. */
export function top<T>(items: readonly T[], score: (item: T) => number, count = TOP_ROWS): T[] {
  return items
    .filter((item) => score(item) > 0)
    .sort((a, b) => score(b) - score(a))
    .slice(0, count);
}
