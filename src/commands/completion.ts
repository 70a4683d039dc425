import { Args, Command } from '@oclif/core';
import { completionScript, SHELLS } from '../cli/completion.ts';

/** It runs at the start of every shell, so it reads no config: a broken one must not spoil a login. */
export default class Completion extends Command {
  static override summary = 'Print the tab completion script for bash or zsh';

  static override examples = [
    { description: 'In ~/.bashrc', command: 'source <(<%= config.bin %> completion bash)' },
    { description: 'In ~/.zshrc, after compinit', command: 'source <(<%= config.bin %> completion zsh)' },
    {
      description: 'For every account on this host',
      command: '<%= config.bin %> completion bash > /etc/bash_completion.d/<%= config.bin %>',
    },
  ];

  static override args = { shell: Args.string({ options: SHELLS, required: true, description: 'The shell' }) };

  async run(): Promise<void> {
    const { args } = await this.parse(Completion);
    process.stdout.write(completionScript(args.shell, this.config));
  }
}
