#!/usr/bin/env node
import { parseArgs } from 'node:util';
import { seedDemoFleet, startSimulator, type Generation } from './index.js';

try {
  const { values } = parseArgs({
    options: { port: { type: 'string', default: '0' }, generation: { type: 'string', default: 'chats' } },
  });
  if (!/^\d+$/.test(values.port)) throw new Error(`--port takes a number, not "${values.port}".`);
  const simulator = await startSimulator({
    port: Number(values.port),
    generation: values.generation as Generation,
    buildMs: 3000,
    answerMs: 4000,
  });
  seedDemoFleet(simulator);
  for (const event of ['SIGTERM', 'SIGINT', 'disconnect']) process.once(event, () => process.exit(0));
  // The parent may have gone before the listener was in place.
  if (process.send && !process.connected) process.exit(0);
  process.stdout.write(`${JSON.stringify({ url: simulator.url, token: simulator.token })}\n`);
} catch (error) {
  process.stderr.write(
    `coder-simulator: ${(error as Error).message}\nUsage: coder-simulator [--port N] [--generation NAME]\n`,
  );
  process.exit(1);
}
