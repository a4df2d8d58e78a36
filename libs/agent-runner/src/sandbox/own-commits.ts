// Finds the commits that exist only in a sandbox, and so would go with it.
import { isObjectId } from '../git/git.js';
import type { PrivateRepository } from './private-repository.js';

/** The commits of the sandbox's refs, stash and reflog that none of the user's branches but the session's has. */
export async function ownCommits(own: PrivateRepository): Promise<string[]> {
  const { git } = own;
  const logs = await Promise.all(['logs/HEAD', 'logs/refs/stash'].map((name) => git.readOwnFile(name)));
  const logged = logs.flatMap((log) => log?.match(/(?<=^\w+ )(?!0+ )[0-9a-f]{40,64}(?= )/gm) ?? []);
  const args = ['rev-list', '--no-walk', '--ignore-missing', '--all', '--stdin'];
  const listed = await git.bytes(args, logged.map((commit) => `${commit}\n`).join(''));
  return unshared(own, listed.toString().split('\n'));
}

/** The names of the sandbox's branches and stash, where they hold such commits that `head` lacks. */
export async function refsAheadOf(own: PrivateRepository, head: string): Promise<string[]> {
  const format = '--format=%(objectname) %(refname:short)';
  const lines = await own.git.lines(
    'for-each-ref',
    format,
    `--no-merged=${head}`,
    'refs/heads',
    'refs/stash',
  );
  const refs = lines.map((line) => line.split(' '));
  const unkept = await unshared(
    own,
    refs.map(([commit = '']) => commit),
  );
  return refs.flatMap(([commit = '', name = '']) => (unkept.includes(commit) ? name : []));
}

async function unshared(own: PrivateRepository, candidates: string[]): Promise<string[]> {
  const commits = candidates.filter(isObjectId);
  if (commits.length === 0) return [];
  const missing = await own.missingOf(commits);
  const known = commits.filter((commit) => !missing.includes(commit));
  const others = [`--exclude=${own.record.branch}`, '--branches'];
  const args = ['rev-list', '--stdin', '--not', ...others, '--'];
  const unkept = (
    await own.repository.git.bytes(args, known.map((commit) => `${commit}\n`).join(''))
  ).toString();
  return commits.filter((commit) => missing.includes(commit) || unkept.includes(commit));
}
