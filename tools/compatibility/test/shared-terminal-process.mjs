// The process behind SharedTerminal. Each message runs a bin's entry file anew, on the chunks already loaded.
import { pathToFileURL } from 'node:url';

let output = '';
let runs = 0;

for (const stream of [process.stdout, process.stderr]) {
  stream.setMaxListeners(0).write = (text, done) => {
    output += text;
    done?.();
    return true;
  };
}
process.setMaxListeners(0).exit = () => undefined;

process.on('message', async ({ script, args }) => {
  output = '';
  process.argv = [process.execPath, script, ...args];
  await import(`${pathToFileURL(script).href}?${runs++}`);
  process.send(output);
});
