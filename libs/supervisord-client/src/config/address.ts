import path from 'node:path';

/** Where a daemon listens, and how to sign in. */
export interface Endpoint {
  /** For messages; it holds no credentials. */
  address: string;
  /** What goes before `/RPC2`. */
  baseUrl: string;
  socketPath?: string;
  username?: string;
  password?: string;
}

function decode(text: string): string | undefined {
  try {
    return decodeURIComponent(text) || undefined;
  } catch {
    return text;
  }
}

/** Understands `unix://PATH`, and http or https with or without `/RPC2`. Anything else gives undefined. */
export function parseAddress(text: string, baseFolder = '.'): Endpoint | undefined {
  const socket = /^unix:\/\/(.+)$/i.exec(text)?.[1];
  if (socket) {
    const socketPath = path.resolve(baseFolder, socket);
    return { address: `unix://${socketPath}`, baseUrl: 'http://localhost', socketPath };
  }
  if (!/^https?:\/\//i.test(text) || !URL.canParse(text)) return undefined;
  const url = new URL(text);
  const baseUrl = url.origin + url.pathname.replace(/(\/RPC2)?\/*$/i, '');
  return {
    address: `${baseUrl}/RPC2`,
    baseUrl,
    username: decode(url.username),
    password: decode(url.password),
  };
}

/** The Authorization header for an endpoint, if it names a user. */
export function authorizationFor({ username, password = '' }: Endpoint): string | undefined {
  return username && `Basic ${Buffer.from(`${username}:${password}`).toString('base64')}`;
}
