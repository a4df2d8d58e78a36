import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { openCommandLine } from '@quarterdeck/contract-suite';
import { temporaryFolder } from '@quarterdeck/testing';
import { expect, test } from 'vitest';
import { server } from '../server.js';

test('trusts the repository that a folder is in, lists it, and takes that back', async () => {
  const { piped } = openCommandLine(server);
  const repository = fs.realpathSync(temporaryFolder());
  expect(await piped(['trust', repository])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('no git'),
  });
  execFileSync('git', ['init', '-q', repository]);
  fs.mkdirSync(`${repository}/sub`);
  expect((await piped(['trust', `${repository}/sub`])).stdout).toContain(
    `${repository} is now trusted. Its .quarterdeck.json may run commands`,
  );
  expect((await piped('trust')).lines[1]).toBe(repository);
  expect(JSON.parse((await piped(['trust', repository, '--remove', '--json'])).stdout)).toEqual({
    repository,
    trusted: false,
    was_trusted: true,
  });
  expect(JSON.parse((await piped('trust --json')).stdout)).toEqual({ repositories: [] });
});

test('wants a folder to remove, takes no empty one, and says whom it counts for', async () => {
  const { piped, home } = openCommandLine(server, { AGENT_ORCHESTRATOR_API_URL: 'http://127.0.0.1:1' });
  expect([(await piped('trust --remove')).status, (await piped(['trust', ''])).status]).toEqual([2, 2]);
  expect((await piped('trust')).stdout).toContain(`runners of the home folder ${home}`);
});
