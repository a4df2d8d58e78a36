// `node cleaner.mjs ID FOLDER` cleans up after a test run. It waits for its input to close, which the
// kernel does however the run's process ends.
import { once } from 'node:events';
import fs from 'node:fs';
import { say, STOP_SIGNALS } from './commands.mjs';
import { endProcessesCarrying } from './leftovers.mjs';

const [id = '', folder = ''] = process.argv.slice(2);

// Nx passes a stop signal on to every descendant of a task.
for (const signal of STOP_SIGNALS) process.on(signal, () => undefined);
// Whoever read our output may be gone.
process.stderr.on('error', () => undefined);

await once(process.stdin.resume(), 'close');
const ended = await endProcessesCarrying(id);
fs.rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
if (ended.length > 0) say(`Ended the processes that the tests left running: ${ended.join(', ')}.`);
