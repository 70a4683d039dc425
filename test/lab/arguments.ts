export function wholeNumber(argument = ''): number {
  if (!/^\d+$/.test(argument)) throw new Error(`Expected a whole number, and got '${argument}'`);
  return Number(argument);
}
