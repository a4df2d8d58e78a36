import type { ChildProcess } from 'node:child_process';
import net from 'node:net';
import type { Gateway } from './gateway.js';

/** Opens each port in the sandbox, hands its socket to the runner, and exits. */
const LISTEN = `
const hand = (port) => new Promise((done) => {
  const server = require('node:net').createServer();
  server.listen(port, '127.0.0.1', () => process.send(port, server, done));
});
Promise.all(process.argv.slice(1).map(Number).map(hand)).then(() => process.exit());`;

/** All in a sandbox is killed when this ends. After a SIGTERM it waits, so that the program's children get the grace. */
const RUN = `
stopping=
trap stopping=1 TERM
"$@"
status=$?
while [ "$stopping" ] && kill -s 0 -- -1 2>/dev/null; do sleep 0.02; done
exit $status`;

/** The program starts once its ports listen, and gets neither the runner's channel nor an ignored SIGTERM. */
const START = `
/usr/bin/env -i NODE_CHANNEL_FD=3 "$1" -e "$2" $3 </dev/null || exit 126
shift 3
unset NODE_CHANNEL_FD NODE_CHANNEL_SERIALIZATION_MODE
exec /usr/bin/env --default-signal=TERM /bin/sh -c '${RUN}' sandbox "$@" 3>&-`;

/** What a sandbox runs for a command. It must be started with a channel, which `connect` then takes. */
export function launcherOf(command: string[], { ports }: Gateway): string[] {
  return ['/bin/sh', '-c', START, 'sandbox', process.execPath, LISTEN, ports.join(' '), ...command];
}

export function connect(child: ChildProcess, gateway: Gateway): void {
  const awaited = new Set<unknown>(gateway.ports);
  child.on('message', (port, listener) => {
    if (listener instanceof net.Server && awaited.delete(port)) gateway.serve(Number(port), listener);
  });
  // Acknowledging a socket fails if the sandbox has ended meanwhile.
  child.on('error', () => undefined).once('exit', () => gateway.close());
}
