// Opens the connections that a sandbox is allowed, directly or through the runner's own proxy.
import dns from 'node:dns';
import { once } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import net from 'node:net';
import os from 'node:os';
import { isLocalHost } from '@quarterdeck/coordinator-protocol';
import type { Machine } from './machine.js';

export interface Target {
  host: string;
  port: number;
}

/** This machine itself, and the addresses at which clouds hand out credentials. */
function isOwnAddress(address: string): boolean {
  const own = new net.BlockList();
  own.addSubnet('0.0.0.0', 8);
  own.addSubnet('127.0.0.0', 8);
  own.addSubnet('169.254.0.0', 16);
  own.addSubnet('::', 127, 'ipv6');
  own.addSubnet('fe80::', 10, 'ipv6');
  own.addAddress('fd00:ec2::254', 'ipv6');
  const familyOf = (each: string): 'ipv4' | 'ipv6' => (net.isIPv6(each) ? 'ipv6' : 'ipv4');
  for (const entry of Object.values(os.networkInterfaces()).flat())
    if (entry) own.addAddress(entry.address, familyOf(entry.address));
  return own.check(address, familyOf(address));
}

/** Whoever owns an allowed name could point it at this machine. */
const lookUpElsewhere: net.LookupFunction = (host, options, done) =>
  dns.lookup(host, { ...options, all: true }, (error, found) => {
    const [first, ...others] = error ? [] : found.filter(({ address }) => !isOwnAddress(address));
    if (!first) done(error ?? new Error("it leads to the runner's own machine; allow its address"), '');
    else if (options.all) done(null, [first, ...others]);
    else done(null, first.address, first.family);
  });

/** The runner's own proxy for a target, if it has one. */
export function proxyFor(
  { host, port }: Target,
  isTunnel: boolean,
  { httpProxy, httpsProxy, noProxy = '' }: Machine['proxies'],
): URL | undefined {
  const isExempt = noProxy
    .toLowerCase()
    .split(/[\s,]+/)
    .map((entry) => entry.replace(/^\*?\./, '').replace(new RegExp(`:${port}$`), ''))
    .some((entry) => entry === '*' || (entry !== '' && `.${host}`.endsWith(`.${entry}`)));
  const proxy = (isTunnel && httpsProxy) || httpProxy;
  return proxy && !isExempt && !isLocalHost(host) ? new URL(proxy) : undefined;
}

export function requestTo(proxy: URL, options: http.RequestOptions): http.ClientRequest {
  const login = `${decodeURIComponent(proxy.username)}:${decodeURIComponent(proxy.password)}`;
  const authorization = proxy.username && {
    'proxy-authorization': `Basic ${Buffer.from(login).toString('base64')}`,
  };
  const headers = { ...(options.headers as http.OutgoingHttpHeaders), ...authorization };
  return (proxy.protocol === 'https:' ? https : http).request(proxy.origin, {
    ...options,
    headers,
    agent: false,
  });
}

export function connectDirectly({ host, port }: Target): net.Socket {
  const lookup = isLocalHost(host) ? undefined : lookUpElsewhere;
  return net.connect({ host, port, lookup, allowHalfOpen: true, noDelay: true });
}

export async function openTunnel(
  target: Target,
  proxies: Machine['proxies'],
  signal: AbortSignal,
): Promise<net.Socket> {
  const proxy = proxyFor(target, true, proxies);
  if (!proxy) {
    const socket = connectDirectly(target);
    await once(socket, 'connect', { signal }).catch((error: unknown) => {
      socket.destroy();
      throw error;
    });
    return socket;
  }
  const authority = `${target.host}:${target.port}`;
  const request = requestTo(proxy, {
    method: 'CONNECT',
    path: authority,
    headers: { host: authority },
    signal,
  });
  const [{ statusCode }, socket, head] = (await once(request.end(), 'connect')) as [
    http.IncomingMessage,
    net.Socket,
    Buffer,
  ];
  socket.unshift(head);
  if (statusCode === 200) return socket;
  socket.destroy();
  throw new Error(`the runner's own proxy answered ${statusCode}`);
}
