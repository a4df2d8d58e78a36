/** What Coder knows of a chat's branch. It knows nothing until git has asked it for credentials. */
export interface Changes {
  branch: string;
  /** As the git host has it. Leave it out for a branch that was only fetched. */
  diff?: string;
  pullRequest?: number;
  state?: 'open' | 'merged' | 'closed';
  approved?: boolean;
  changesRequested?: boolean;
  /** The user has not linked the git host, so Coder cannot read the diff. */
  unlinked?: boolean;
}

/** A checkout in a workspace. */
export interface Repository {
  root: string;
  branch: string;
  /** Uncommitted work, against HEAD. */
  diff: string;
}

export const REPOSITORY = 'https://git.example.com/demo/app';

export const repository = (seed: Partial<Repository> = {}): Repository => ({
  root: '/home/coder/app',
  branch: 'main',
  diff: '',
  ...seed,
});

export const pullRequestUrl = (changes?: Changes): string | undefined =>
  changes?.pullRequest ? `${REPOSITORY}/pull/${changes.pullRequest}` : undefined;

export const pullRequestState = (changes?: Changes): string | undefined =>
  changes?.pullRequest ? (changes.state ?? 'open') : undefined;
