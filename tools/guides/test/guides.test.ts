// With UPDATE_GUIDES=1, each output that differs is rewritten, whole, from the real run. Cut it again with `…` lines.
import fs from 'node:fs';
import path from 'node:path';
import { packageInfo } from '@quarterdeck/base';
import { describe, expect, test } from 'vitest';
import { follow } from '../src/follow.js';
import { blocksOf, withOutputs } from '../src/steps.js';

const TIMEOUT_MS = 300_000;

const INSTRUCTIONS = {
  servers: {
    'quarterdeck up --demo': 'Ctrl+C stops everything.',
    'node dist/coder-simulator.mjs': '"token"',
    'todo-mcp --http --home ~/quarterdeck-team': '"listening"',
  },
  repeated: ['quarterdeck inbox orchestrator', 'call $DEV list_todos'],
};

const pathOf = (file) => path.join(packageInfo().root, file);
const read = (file) => fs.readFileSync(pathOf(file), 'utf8');
const guides = fs.readdirSync(pathOf('docs/guides')).map((name) => `docs/guides/${name}`);

/** The page as a real run has it. `before` and `after` are steps of another page. */
async function pageAsRun(file, before = [], after = []) {
  const steps = blocksOf(read(file)).flat();
  if (steps.length === 0) throw new Error(`${file} has no console block.`);
  const differences = await follow([...before, ...steps, ...after], INSTRUCTIONS);
  const own = differences.filter(({ step }) => steps.includes(step));
  const page = withOutputs(read(file), own);
  if (process.env.UPDATE_GUIDES) fs.writeFileSync(pathOf(file), page);
  return page;
}

describe.concurrent('the commands print what the page shows', { timeout: TIMEOUT_MS }, () => {
  test.for(guides)('%s', async (file, { expect }) => {
    expect(await pageAsRun(file)).toBe(read(file));
  });

  test("README.md, between the ticket guide's set-up and its last command", async ({ expect }) => {
    const blocks = blocksOf(read('docs/guides/tickets-to-merged-commits.md'));
    expect(await pageAsRun('README.md', blocks[0], blocks.flat().slice(-1))).toBe(read('README.md'));
  });
});

test.for(guides)('%s has no block that goes unrun', (file) => {
  const languages = read(file).match(/^```.+/gm);
  expect(new Set(languages)).toEqual(new Set(['```console']));
});
