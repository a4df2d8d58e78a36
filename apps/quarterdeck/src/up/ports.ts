import net from 'node:net';
import { systemCode } from '@quarterdeck/base';

export const LOOPBACK = '127.0.0.1';

export interface Address {
  host: string;
  port: number;
}

/** A URL leaves out HTTP's own port. */
export const portOf = (url: string): number => Number(new URL(url).port || 80);

/** Finds out by binding for a moment, so whatever holds the port is sent nothing. */
export function isTaken(address: Address): Promise<boolean> {
  return new Promise((resolve) => {
    const server = net.createServer((connection) => connection.destroy());
    server.on('error', (error) => resolve(systemCode(error) === 'EADDRINUSE'));
    server.listen(address, () => server.close(() => resolve(false)));
  });
}
