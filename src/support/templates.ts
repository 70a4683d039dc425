import { fileURLToPath } from 'node:url';
import { Eta } from 'eta';
import { markdownCode, markdownText, printable, shellWord } from './escape.ts';
import { formatBytes, formatCount, formatDuration, formatTime, plural } from './units.ts';

const views = fileURLToPath(new URL('../../templates', import.meta.url));

/** What `<%= %>` does to a value, by the kind of file being written. HTML has Eta's own escaping. */
const ESCAPES: Readonly<Record<string, (text: string) => string>> = { md: markdownText, sh: shellWord };

const helpers = {
  bytes: formatBytes,
  count: formatCount,
  duration: formatDuration,
  time: formatTime,
  plural,
  code: markdownCode,
};

/**
 * Renders `templates/<name>.eta`, such as `plan/review.md`. `<%= %>` escapes for that kind of file, and
 * `<%~ %>` does not. Templates see `it` and the helpers above. A line that holds only a `<% -%>` tag vanishes.
 */
export function renderTemplate(name: string, data: object): string {
  const kind = name.slice(name.lastIndexOf('.') + 1);
  const escapeText = ESCAPES[kind] ?? printable;
  const eta = new Eta({
    views,
    autoTrim: false,
    functionHeader: `const { ${Object.keys(helpers).join(', ')} } = it.helpers;`,
    ...(kind !== 'html' && { escapeFunction: (value: unknown) => escapeText(String(value)) }),
  });
  return eta.render(`${name}.eta`, { ...data, helpers });
}
