import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { scriptedAgentCommand, temporaryFolder } from '@quarterdeck/testing';
import type { Build, Environment } from '../build.js';

export const ENGINES = ['sqlite', 'postgres'] as const;
export const DATABASES = ['todo', 'assistant', 'orchestrator'] as const;
export const HOME = '.local/share/quarterdeck';

/** The project's one commit has the same id wherever it is made, so a recorded worktree finds its base. */
const COMMIT = Object.fromEntries(
  ['AUTHOR', 'COMMITTER'].flatMap((role) => [
    [`GIT_${role}_NAME`, 'Quarterdeck'],
    [`GIT_${role}_EMAIL`, 'quarterdeck@example.com'],
    [`GIT_${role}_DATE`, '2020-01-01T00:00:00Z'],
  ]),
);

/** One user's folder, with a git project and Quarterdeck's home folder at its default place. */
export class Installation {
  readonly root = temporaryFolder();
  readonly home = path.join(this.root, HOME);
  readonly project = path.join(this.root, 'project');

  /** With no address, the data is in SQLite. */
  constructor(readonly databaseUrl?: string) {
    fs.mkdirSync(this.home, { recursive: true, mode: 0o700 });
    this.write({ 'project/README.md': 'A harbour for small boats.\n' });
    this.git('init', '--initial-branch=main');
    this.git('add', '.');
    this.git('commit', '--message=Begin');
  }

  git(...args: string[]): string {
    const env = { PATH: process.env.PATH, HOME: this.root, GIT_CONFIG_NOSYSTEM: '1', ...COMMIT };
    return execFileSync('git', args, { cwd: this.project, env, encoding: 'utf8', stdio: 'pipe' });
  }

  /** Takes texts by their paths below the root, and fills their placeholders. */
  write(files: Record<string, string>): void {
    for (const [name, text] of Object.entries(files)) {
      const file = path.join(this.root, name);
      fs.mkdirSync(path.dirname(file), { recursive: true });
      fs.writeFileSync(file, this.fill(text), { mode: 0o600 });
    }
  }

  /** The bins find the home folder and its `.env` by themselves, unless a checkout's own `.env` would win. */
  env({ root }: Build): Environment {
    const dotenv = fs.existsSync(path.join(root, '.env')) ? path.join(this.home, '.env') : '';
    return { HOME: this.root, QUARTERDECK_HOME: '', QUARTERDECK_DOTENV: dotenv };
  }

  get token(): string {
    return fs.readFileSync(path.join(this.home, 'token'), 'utf8').trim();
  }

  /** What differs between machines, and what would look like a secret. */
  private get placeholders(): [name: string, value: string][] {
    const [node, agent = ''] = scriptedAgentCommand();
    return [
      ['{{root}}', this.root],
      ['{{node}}', node],
      ['{{agent}}', agent],
      ['{{database}}', this.databaseUrl ?? 'sqlite://'],
    ];
  }

  fill(text: string): string {
    return this.placeholders.reduce((filled, [name, value]) => filled.replaceAll(name, () => value), text);
  }

  withPlaceholders(text: string): string {
    return this.placeholders.reduce((neutral, [name, value]) => neutral.replaceAll(value, name), text);
  }
}
