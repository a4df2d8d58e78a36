// The process behind SharedTerminal. Each message runs a bin's entry file anew, on the chunks already loaded.
import { pathToFileURL } from 'node:url';

let output = '';
let runs = 0;

/** @param {string} text @param {() => void} [done] */
function write(text, done) {
  output += text;
  done?.();
  return true;
}

// Each run adds its listeners again.
for (const stream of [process.stdout, process.stderr]) Object.assign(stream.setMaxListeners(0), { write });
Object.assign(process.setMaxListeners(0), { exit: () => undefined });

process.on('message', async (/** @type {{script: string, args: string[]}} */ { script, args }) => {
  output = '';
  process.argv = [process.execPath, script, ...args];
  await import(`${pathToFileURL(script).href}?${runs++}`);
  process.send?.(output);
});
