import type { Input } from '../input/input.ts';
import type { RawProfile } from './sections.ts';

/** Streams a coordinator's archive, whose lines are `EPOCH_MS QUERY_ID BASE64`. */
export async function* profileLog(
  input: Input,
  options: { readonly summaryOnly?: boolean; readonly wanted?: (id: string) => boolean },
): AsyncGenerator<RawProfile & { readonly archivedAt: number }> {
  const { thriftProfile } = await import('./thrift-form.ts');
  let number = 0;
  for await (const lines of input.lines()) {
    for (const line of lines) {
      number++;
      const [time, id, payload] = line.trim().split(' ', 3);
      if (time === '' || (id && payload && options.wanted?.(id) === false)) continue;
      const profile = payload && thriftProfile(payload, `line ${number} of ${input.name}`, options.summaryOnly);
      if (profile && !(profile.cut && options.summaryOnly)) yield { ...profile, archivedAt: Number(time) };
      else input.skip(`line ${number} is not a whole archived profile`);
    }
  }
}
