import fs from 'node:fs';
import net from 'node:net';
import os from 'node:os';
import path from 'node:path';
import { packageInfo } from '@quarterdeck/base';

/** A path in the recordings folder beside the checkout, or undefined where there is none: skip the test then. */
export function recordingsPath(...parts: string[]): string | undefined {
  const file = path.join(packageInfo().root, '../shared', ...parts);
  return fs.existsSync(file) ? file : undefined;
}

/** The built bundle of a bin. */
export function binPath(name: string): string {
  return path.join(packageInfo().root, 'dist', `${name}.mjs`);
}

/** A new folder with a path short enough for sockets. It is removed when the test run ends. */
export function temporaryFolder(): string {
  return fs.realpathSync(fs.mkdtempSync(path.join(process.env.QUARTERDECK_TEST_FOLDER ?? os.tmpdir(), 't')));
}

const givenPorts = new Set<number>();

/** A loopback port that was free a moment ago. */
export async function freePort(): Promise<number> {
  const server = net.createServer();
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  const { port } = server.address() as net.AddressInfo;
  await new Promise((resolve) => server.close(resolve));
  // The system may offer a port again before its taker has begun to listen.
  if (givenPorts.has(port)) return freePort();
  givenPorts.add(port);
  return port;
}

/** All that a spawned program inherits, so that it meets none of the developer's settings or data. */
export function cleanEnvironment(extra: Record<string, string> = {}): Record<string, string> {
  const home = temporaryFolder();
  const dotenv = path.join(home, 'empty.env');
  fs.writeFileSync(dotenv, '');
  return {
    PATH: process.env.PATH ?? '',
    HOME: home,
    QUARTERDECK_HOME: path.join(home, 'quarterdeck'),
    QUARTERDECK_DOTENV: dotenv,
    // The clean-up after a test run knows its processes by this.
    TEST_RUN_ID: process.env.TEST_RUN_ID ?? '',
    ...extra,
  };
}
