const FIRST_NON_ASCII = 0x80;
const CODE_POINTS = 0x11_0000;

function rank(codePoint: number): number {
  return codePoint < FIRST_NON_ASCII ? codePoint : codePoint - CODE_POINTS;
}

/** The NameNode compares UTF-8 as signed bytes, so every other character comes before the ASCII ones. */
export function compareNames(a: string, b: string): number {
  const shared = Math.min(a.length, b.length);
  for (let index = 0; index < shared; index++) {
    if (a.charCodeAt(index) !== b.charCodeAt(index)) {
      return rank(a.codePointAt(index) ?? 0) - rank(b.codePointAt(index) ?? 0);
    }
  }
  return a.length - b.length;
}
