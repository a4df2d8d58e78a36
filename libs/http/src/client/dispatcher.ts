// Load this module on demand, not undici itself: a split bundle would give that only its default export.
import tls from 'node:tls';
import { Agent, type Dispatcher, EnvHttpProxyAgent } from 'undici';
import { isLoopback, type Network } from './network.js';

export function createDispatcher(url: URL, network: Network, socketPath?: string): Dispatcher {
  const { httpProxy = '', httpsProxy = '', noProxy = '' } = network;
  const trust = network.ca ? { ca: [...tls.rootCertificates, network.ca] } : {};
  // Each request has one deadline of ours, in place of undici's separate ones.
  const limits = { headersTimeout: 0, bodyTimeout: 0 };
  if (socketPath || isLoopback(url.hostname) || !(httpProxy || httpsProxy)) {
    return new Agent({ ...limits, connect: { ...trust, socketPath } });
  }
  return new EnvHttpProxyAgent({
    ...limits,
    httpProxy,
    httpsProxy,
    noProxy,
    connect: trust,
    requestTls: trust,
    proxyTls: trust,
  });
}
