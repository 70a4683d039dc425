// Writes docs/commands.md from the commands' own help. With --check, it fails if that file is out of date.
import { readFileSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { Config } from '@oclif/core';

const root = fileURLToPath(new URL('..', import.meta.url));
const file = `${root}docs/commands.md`;
const config = await Config.load(root);
const commands = config.commands.toSorted((a, b) => a.id.localeCompare(b.id));

const nameOf = (command) => command.id.replaceAll(':', ' ');
const isShared = (flag) => flag.helpGroup === 'SHARED';
const cell = (text) => text.replace(/[|<>*]/g, '\\$&');

function flagTable(flags) {
  const row = ({ name, helpValue, multiple, required, summary = '' }) => {
    const spelling = [`--${name}`, helpValue].filter(Boolean).join(' ').replaceAll('|', '\\|');
    return `| \`${spelling}\` | ${cell(summary)}${multiple ? '. Repeatable' : ''}${required ? '. Required' : ''} |`;
  };
  return flags.length > 0 ? ['| Flag | Meaning |', '|---|---|', ...flags.map(row)].join('\n') : '';
}

function section(command) {
  const flags = Object.values(command.flags);
  const args = Object.values(command.args).map(({ name, required }) =>
    required ? name.toUpperCase() : `[${name.toUpperCase()}]`,
  );
  const examples = (command.examples ?? []).map((example) =>
    (example.command ? `# ${example.description}\n${example.command}` : example)
      .replaceAll('<%= config.bin %>', config.bin)
      .replaceAll('<%= command.id %>', nameOf(command)),
  );
  return [
    `## ${nameOf(command)}`,
    `\`${[config.bin, nameOf(command), ...args].join(' ')}${command.strict === false ? '...' : ''}\`: ${command.summary}.`,
    command.description,
    flagTable(flags.filter((flag) => !isShared(flag))),
    flags.some(isShared) &&
      `Shared flags: ${flags
        .filter(isShared)
        .map(({ name }) => `\`--${name}\``)
        .join(', ')}.`,
    examples.length > 0 && `\`\`\`sh\n${examples.join('\n')}\n\`\`\``,
  ];
}

const shared = new Map(commands.flatMap(({ flags }) => Object.entries(flags).filter(([, flag]) => isShared(flag))));
const page = [
  '# Command reference',
  '`npm run docs` writes this page from the help.',
  commands.map((command) => `[${nameOf(command)}](#${command.id.replaceAll(':', '-')})`).join(' · '),
  ...commands.flatMap(section),
  '## Shared flags',
  'Each is also [a variable and a config key](configuration.md).',
  flagTable([...shared.values()].sort((a, b) => a.name.localeCompare(b.name))),
];
const text = `${page.filter(Boolean).join('\n\n')}\n`;

if (!process.argv.includes('--check')) writeFileSync(file, text);
else if (readFileSync(file, 'utf8') !== text) throw new Error('docs/commands.md is out of date; run "npm run docs"');
