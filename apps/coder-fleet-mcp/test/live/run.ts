import { randomBytes } from 'node:crypto';
import { createContext, Deadline, type Settings } from '@quarterdeck/base';
import { Runtime } from '@quarterdeck/mcp-core';
import { server } from '../../src/server.js';
import { createServices } from '../../src/services.js';
import { type Result, runChecks } from './check.js';
import { readDeployment } from './deployment.js';
import { Fleet } from './fleet.js';
import { cleanUp } from './leftovers.js';
import { BEFORE_CREATING, FIRST_LINE, SECOND_LINE } from './lines.js';
import { cleanUpCommand, type Findings } from './report.js';
import { TestAgent, type Timing } from './test-agent.js';

const TIMING: Timing = {
  budgetMs: 510_000,
  cleanUpMs: 300_000,
  buildMs: 300_000,
  turnMs: 120_000,
  quietMs: 6000,
  pollMs: 1000,
};

interface Options {
  settings: Settings;
  project: string;
  role?: string;
  timing?: Timing;
  /** Gets the progress. */
  say: (line: string) => void;
  /** Gets the agents' names before they are created. */
  onNames?: (names: string[]) => void;
}

/** Tries every assumption on two new agents, and removes them. It throws only before anything is made. */
export async function checkCoder({
  settings,
  timing = TIMING,
  say,
  onNames,
  ...wanted
}: Options): Promise<Findings> {
  const began = Date.now();
  // The product's log quotes the deployment, and people paste all that they see.
  const context = createContext(settings, { write: () => true });
  const services = createServices(context);
  const runtime = new Runtime(server, context);
  try {
    const deployment = await readDeployment(services, wanted);
    const fleet = new Fleet(runtime, Deadline.in(timing.budgetMs));
    const run = { fleet, coder: services.coder, deployment, timing };
    const prefix = `quarterdeck-test-${randomBytes(4).toString('hex')}`;
    const [first, second] = [new TestAgent(`${prefix}-a`, run), new TestAgent(`${prefix}-b`, run)];
    onNames?.([first.name, second.name]);
    say('Creating two agents. After Ctrl+C they are removed in the background. To make sure of that, run:');
    say(`  ${cleanUpCommand([first.name, second.name])}`);

    const tell = ({ name, outcome }: Result): void => say(`${name}: ${outcome}`);
    const opening = await runChecks(BEFORE_CREATING, first, tell);
    const lines = await Promise.all([
      runChecks(FIRST_LINE, first, tell),
      runChecks(SECOND_LINE, second, tell),
    ]);

    say('Cleaning up.');
    const remover = new Fleet(runtime, Deadline.in(timing.cleanUpMs));
    const agents = await Promise.all(
      [first, second].map(async (agent) => ({ name: agent.name, left: await cleanUp(agent, remover) })),
    );
    const seconds = Math.round((Date.now() - began) / 1000);
    return { deployment, results: [...opening, ...lines.flat()], agents, seconds };
  } finally {
    await Promise.all([runtime.close(), services.coder.close()]);
  }
}
