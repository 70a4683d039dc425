export interface ImpalaVersion {
  readonly major: number;
  readonly minor: number;
}

export const OLDEST_IMPALA: ImpalaVersion = { major: 2, minor: 9 };
export const NEWEST_IMPALA: ImpalaVersion = { major: 5, minor: 0 };

export function compareVersions(a: ImpalaVersion, b: ImpalaVersion): number {
  return a.major - b.major || a.minor - b.minor;
}

/** Whether the server surely has what came in `major.minor`. An unknown version is taken for the oldest. */
export function isAtLeast(version: ImpalaVersion | undefined, major: number, minor: number): boolean {
  return compareVersions(version ?? OLDEST_IMPALA, { major, minor }) >= 0;
}

export function formatVersion({ major, minor }: ImpalaVersion): string {
  return `${major}.${minor}`;
}
