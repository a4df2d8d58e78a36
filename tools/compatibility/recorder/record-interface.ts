import { type Build, withCleanup } from '../src/build.js';
import { commandLosses, readCommands, terminalOf } from '../src/interface/commands.js';
import { readMcp } from '../src/interface/mcp.js';
import { type OpenApi, operationsOf } from '../src/interface/openapi.js';
import type { BinOffer, Service } from '../src/interface/recording.js';
import { routeLosses } from '../src/interface/routes.js';
import { startService, withoutBackends } from '../src/interface/services.js';
import { readManifest } from '../src/interface/settings.js';
import { FURTHER_ALIASES, SERVICES } from './unlisted.js';

function mustBeOffered(losses: string[]): void {
  if (losses.length > 0) throw new Error(`The release lacks what unlisted.ts names:\n${losses.join('\n')}`);
}

async function recordCommands(build: Build, bin: string): Promise<BinOffer['commands']> {
  const terminal = terminalOf(build, bin);
  const commands = await readCommands(terminal);
  for (const [line, aliases] of Object.entries(FURTHER_ALIASES[bin] ?? {})) {
    commands[line]!.aliases.push(...aliases);
    mustBeOffered(await commandLosses(terminal, line, commands[line]!));
  }
  return commands;
}

function recordService(build: Build, line: string, given: Service): Promise<Service> {
  return withCleanup(async (cleanup) => {
    const api = await startService(
      build,
      line,
      { ...(await withoutBackends(cleanup)), ...given.env },
      cleanup,
    );
    const service = { ...given };
    if (given.routes.includes('POST /mcp')) service.mcp = await readMcp(`${api.origin}/mcp`, api.token);
    if (given.routes.includes('GET /openapi.json')) {
      service.openapi = operationsOf(await api.json<OpenApi>('GET /openapi.json'));
      // A WebSocket answers no plain request. It is tried with the recorded data.
      const plain = Object.entries(service.openapi).filter(([, { replies }]) => !('101' in replies));
      service.routes = [...given.routes, ...plain.map(([route]) => route)];
    }
    mustBeOffered(await routeLosses(api, service.routes));
    return service;
  });
}

export async function recordBin(build: Build, bin: string): Promise<BinOffer> {
  const offer: BinOffer = { commands: await recordCommands(build, bin), services: {} };
  for (const [line, service] of Object.entries(SERVICES))
    if (line.split(' ')[0] === bin) offer.services[line] = await recordService(build, line, service);
  if (Object.values(offer.commands).some(({ flags }) => '--manifest' in flags))
    offer.manifest = await withCleanup(async (cleanup) =>
      readManifest(build, bin, await withoutBackends(cleanup)),
    );
  return offer;
}
