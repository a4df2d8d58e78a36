import path from 'node:path';
import { type Blueprint, type JsonObject, Permissions } from '@quarterdeck/coordinator-protocol';
import { blueprintOf, PROJECT_SUMMARY_COMMAND } from './built-in.js';
import { mergeDemands } from './demands.js';
import { BrokenFile, namesIn, readJson, readText, requireJson, statOf } from './files.js';
import { AgentFile, CapabilityFile, McpFile, NAME_PATTERN, NAME_RULE, ServerEntry } from './formats.js';
import { type LoadedBlueprint, SERVER_ENTRIES } from './mcp-servers.js';
import { readPreparation } from './preparation.js';
import { readScript, type ScriptTool, scriptTool } from './scripts.js';

const sibling = (folder: string, ...parts: string[]): string => path.join(folder, '..', '..', ...parts);

/** The blueprint in `folder` as its `agent.json` alone describes it. */
export function readAgent(folder: string): Blueprint {
  const name = path.basename(folder);
  if (!NAME_PATTERN.test(name)) throw new BrokenFile(folder, `Rename this folder. ${NAME_RULE}`);
  const file = path.join(folder, 'agent.json');
  const agent = requireJson(file, AgentFile);
  if (agent.name !== name)
    throw new BrokenFile(file, `Its name is "${agent.name}", but its folder is "${name}". Make them equal.`);
  // Otherwise a model would be started in the script's place.
  if (agent.script && agent.type !== 'procedural')
    throw new BrokenFile(file, 'It names a script, so it needs "type": "procedural".');
  refuseMisspeltFiles(folder);
  const stats = statOf(file);
  return blueprintOf({
    name,
    description: agent.description,
    type: agent.type ?? 'autonomous',
    status: statOf(path.join(folder, '.disabled')) ? 'inactive' : 'active',
    tags: agent.tags ?? [],
    capabilities: [...new Set(agent.capabilities)],
    parameters_schema: agent.parameters_schema ?? null,
    output_schema: agent.output_schema,
    demands: agent.demands,
    skills: agent.skills,
    script: agent.script,
    permissions: agent.permissions,
    sandbox: agent.sandbox,
    timeout_seconds: agent.timeout_seconds,
    ...readPreparation(agent),
    created_at: stats?.ctime.toISOString(),
    modified_at: stats?.mtime.toISOString(),
  });
}

/** The agent would otherwise run without its prompt or servers, and nothing would say so. */
function refuseMisspeltFiles(folder: string): void {
  const letters = (name: string): string => name.toLowerCase().replace(/\.txt$|[^a-z]/g, '');
  const names = namesIn(folder);
  for (const meant of ['agent.system-prompt.md', 'agent.mcp.json']) {
    const near = names.find((name) => name !== meant && letters(name) === letters(meant));
    if (near && !statOf(path.join(folder, meant)))
      throw new BrokenFile(path.join(folder, near), `Rename this file to ${meant}.`);
  }
}

/** Adds what the other files give. `raw` leaves out the capabilities. */
export function completeAgent(agent: Blueprint, folder: string, raw: boolean): LoadedBlueprint {
  const capabilities = (raw ? [] : (agent.capabilities ?? [])).map((name) =>
    sibling(folder, 'capabilities', name),
  );
  const parts = capabilities.map((capability) => readCapability(capability, agent));
  const texts = [
    readText(path.join(folder, 'agent.system-prompt.md')),
    ...parts.flatMap(({ text, tool }) => [text, tool?.usage]),
  ].filter(Boolean);
  const tools = parts.flatMap(({ tool }) => tool ?? []);
  const servers = readServers([
    path.join(folder, 'agent.mcp.json'),
    ...capabilities.map((capability) => path.join(capability, 'capability.mcp.json')),
  ]);
  return {
    ...agent,
    ...(texts.length > 0 && { system_prompt: texts.join('\n\n---\n\n') }),
    ...(tools.length > 0 && allowing(tools, agent)),
    ...(servers.size > 0 && {
      mcp_servers: Object.fromEntries(servers),
      [SERVER_ENTRIES]: readEntries(folder, [...servers.values()]),
    }),
    ...(agent.type === 'procedural' && readProcedure(agent, folder)),
  };
}

function readCapability(folder: string, agent: Blueprint): { text?: string; tool?: ScriptTool } {
  const file = path.join(folder, 'capability.json');
  const { type, script } = requireJson(file, CapabilityFile);
  const text = readText(path.join(folder, 'capability.text.md'));
  if (agent.type === 'procedural') return { text };
  if (type === 'script' && !script && !text)
    throw new BrokenFile(
      file,
      'Its type is "script", so it needs "script": the name of a folder under scripts.',
    );
  return { text, tool: script ? scriptTool(readScript(sibling(folder, 'scripts', script))) : undefined };
}

/** An agent that is told of a script must also be allowed to run it. */
function allowing(tools: ScriptTool[], agent: Blueprint): Partial<Blueprint> {
  const permissions = Permissions.parse(agent.permissions ?? {});
  const commands = [...new Set([...permissions.commands, ...tools.map(({ command }) => `${command} *`)])];
  return { permissions: { ...permissions, commands }, capability_scripts: tools.map(({ file }) => file) };
}

function readServers(files: string[]): Map<string, JsonObject> {
  const servers = new Map<string, JsonObject>();
  for (const file of files) {
    for (const [alias, server] of Object.entries(readJson(file, McpFile)?.mcpServers ?? {})) {
      if (servers.has(alias))
        throw new BrokenFile(file, `The blueprint already has an MCP server "${alias}". Rename one of them.`);
      servers.set(alias, server);
    }
  }
  return servers;
}

function readEntries(folder: string, servers: JsonObject[]): Map<string, ServerEntry> {
  const entries = new Map<string, ServerEntry>();
  for (const { ref } of servers) {
    if (typeof ref !== 'string') continue;
    const entry = readJson(sibling(folder, 'mcp-servers', ref, 'mcp-server.json'), ServerEntry);
    if (entry) entries.set(ref, entry);
  }
  return entries;
}

function readProcedure(agent: Blueprint, folder: string): Partial<Blueprint> {
  if (agent.script === PROJECT_SUMMARY_COMMAND) return { script: undefined, command: agent.script };
  if (!agent.script || !NAME_PATTERN.test(agent.script)) {
    const file = path.join(folder, 'agent.json');
    throw new BrokenFile(file, 'A procedural agent needs "script": the name of a folder under scripts.');
  }
  const script = readScript(sibling(folder, 'scripts', agent.script));
  return {
    script_path: script.file,
    parameters_schema: agent.parameters_schema ?? script.parameters_schema ?? null,
    demands: script.demands ? mergeDemands(script.demands, agent.demands) : agent.demands,
  };
}
