// Load this module on demand, not undici itself: a split bundle would give that only its default export.
import tls from 'node:tls';
import v8 from 'node:v8';
import { Agent, type Dispatcher, EnvHttpProxyAgent } from 'undici';
import { isLoopback, type Network } from './network.js';

// undici's parser is WebAssembly, which V8 would optimise after a single request. That takes 120 ms of CPU,
// and a command cannot exit until it is done. With this budget, only a busy process does it.
v8.setFlagsFromString('--wasm-tiering-budget=1000000000');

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
