import { findProgram, shellWord } from '@quarterdeck/base';
import type { JobResult } from '@quarterdeck/coordinator-protocol';
import { runCommand } from '../checks/run-command.js';
import type { Repository } from '../git/repository.js';
import type { JobContext } from './job-context.js';

/** @limit The time for `gh` to open a pull request. Then the branch is pushed, and none is reported. */
const GH_SECONDS = 120;

interface PullRequest {
  remote: string;
  head: string;
  base: string | undefined;
  title: string;
  body: string;
}

type Opened = Pick<JobResult<'publish'>, 'pull_request' | 'pull_request_url'> & { whyNone?: string };

export const noPullRequest = (whyNone: string): Opened => ({
  pull_request: 'none',
  pull_request_url: null,
  whyNone,
});

/**
 * Among several remotes gh prefers `upstream`, so it is told which has the branch. It would take a path for a
 * repository's name and call any host that it is given, so only a host that it is signed in to is named.
 */
async function choiceOf(repository: Repository, remote: string): Promise<string[] | undefined> {
  if ((await repository.git.lines('remote')).length === 1) return [];
  const url = await repository.git.run('remote', 'get-url', remote);
  const [, host, name] =
    /^(?:\w+:\/\/)?(?:[^@/]+@)?(\w[\w.-]*)(?::\d+\/|[:/])([\w.-]+\/[\w.-]+?)(?:\.git)?\/?$/.exec(url) ?? [];
  return host && name && url.includes(':') ? [host, name] : undefined;
}

/** Opens a pull request through gh, or finds the one that is open. */
export async function openPullRequest(
  repository: Repository,
  { remote, head, base, title, body }: PullRequest,
  { shell, hostname }: JobContext,
): Promise<Opened> {
  const gh = findProgram('gh', shell.environment.PATH);
  if (!gh) return noPullRequest(`gh is not installed on ${hostname}.`);
  const choice = await choiceOf(repository, remote);
  if (!choice) return noPullRequest(`The remote ${remote} is not on GitHub.`);
  const [host] = choice;
  const create = [
    gh,
    'pr',
    'create',
    '--head',
    head,
    ...(base ? ['--base', base] : []),
    '--title',
    title,
    '--body',
    body,
  ];
  const commands = host
    ? [
        `${[gh, 'auth', 'token', '--hostname', host].map(shellWord).join(' ')} >/dev/null`,
        [...create, '--repo', choice.join('/')].map(shellWord).join(' '),
      ]
    : [create.map(shellWord).join(' ')];
  // gh runs `git status` in the folder.
  const environment = {
    ...repository.git.environment(),
    GH_PROMPT_DISABLED: '1',
    GH_NO_UPDATE_NOTIFIER: '1',
  };
  const step = { command: commands.join(' && '), cwd: repository.place.root, seconds: GH_SECONDS };
  const { passed, output } = await runCommand(step, { ...shell, environment });
  const url = output.match(/https?:\/\/\S+\/pull\/\d+/g)?.at(-1);
  if (url && passed) return { pull_request: 'opened', pull_request_url: url };
  if (url && output.includes('already exists')) return { pull_request: 'existing', pull_request_url: url };
  return noPullRequest(`gh said: ${output.slice(-600) || 'nothing.'}`);
}
