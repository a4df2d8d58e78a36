import { isAppError } from '@quarterdeck/base';
import type { Blueprint, JsonObject } from '@quarterdeck/coordinator-protocol';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { agentFile, writeBlueprints } from '../../test/blueprint-files.js';
import { renderError } from '../http/error-reply.js';
import { blueprintOf } from './built-in.js';
import {
  BlueprintLibrary,
  filledSecrets,
  fillEnvironment,
  planRun,
  profileBlueprint,
  runnerAgentBlueprint,
} from './index.js';

const ids = { session_id: 'ses_1', run_id: 'run_1' };
const start = { type: 'start_session', parameters: { prompt: 'Go' } } as const;
const resume = { ...start, type: 'resume_session' } as const;
const agent = (fields: Partial<Blueprint>) => blueprintOf({ name: 'a', description: '', ...fields });

/** The blueprint as a runner gets it, after being stored as JSON. */
function claimed(blueprint: Blueprint | undefined, scope: JsonObject = {}, env = {}): Blueprint {
  const { resolvedBlueprint } = planRun({ request: { ...start, scope }, blueprint, ids });
  return fillEnvironment(JSON.parse(JSON.stringify(resolvedBlueprint)) as Blueprint, env);
}

function refusalOf(work: () => unknown): unknown {
  try {
    work();
  } catch (error) {
    const { status, body } = isAppError(error) ? renderError(error) : {};
    if (status === 400) return body?.detail;
    throw error;
  }
  return undefined;
}

describe('parameters', () => {
  const parameters_schema = {
    $schema: 'https://json-schema.org/draft/2020-12/schema',
    $id: 'same',
    type: 'object',
    required: ['topic'],
    properties: { sizes: { type: 'array', items: { enum: [1, 2] } } },
  };

  test.each([{}, { prompt: '' }, { prompt: 1 }, { prompt: 'x', more: 1 }])(
    'without a schema %j is refused',
    (parameters) => {
      expect(refusalOf(() => planRun({ request: { ...start, parameters }, ids }))).toMatchObject({
        error: 'parameter_validation_failed',
        agent_name: '(no agent)',
      });
    },
  );

  test('each mismatch is named with its path, and the schema comes along', () => {
    const request = { ...start, parameters: { sizes: [1, 3] } };
    expect(refusalOf(() => planRun({ request, blueprint: agent({ parameters_schema }), ids }))).toMatchObject(
      {
        parameters_schema,
        validation_errors: [
          { path: '$', message: expect.stringContaining('topic'), schema_path: 'required' },
          { path: '$.sizes[1]', message: expect.stringContaining('[1,2]') },
        ],
      },
    );
  });

  test('an edited schema counts although its $id is the same', () => {
    const check = (required: string[]) =>
      refusalOf(() =>
        planRun({ request: start, blueprint: agent({ parameters_schema: { $id: 'x', required } }), ids }),
      );
    expect([check(['prompt']), check(['other'])]).toEqual([undefined, expect.anything()]);
  });

  test('a resume takes a prompt whatever the schema, and a procedural agent has none', () => {
    expect(planRun({ request: resume, blueprint: agent({ parameters_schema }), ids }).scope).toBeNull();
    const blueprint = runnerAgentBlueprint({ name: 'echo', command: 'echo' });
    const plan = planRun({ request: { ...start, parameters: { any: 1 } }, blueprint, ids });
    expect(plan.demands.executor_type).toBe('procedural');
    expect(refusalOf(() => planRun({ request: resume, blueprint, ids }))).toMatchObject({
      error: 'procedural_agent_no_resume',
    });
  });

  test("a runner's unusable schema is a refusal", () => {
    const blueprint = runnerAgentBlueprint({ name: 'e', command: 'e', parameters_schema: { type: 'text' } });
    expect(refusalOf(() => planRun({ request: start, blueprint, ids }))).toMatchObject({
      error: 'broken_blueprint',
    });
  });
});

test('demands come from owner, session, blueprint and caller, in that order, and scopes overlay', () => {
  const plan = planRun({
    request: {
      ...resume,
      scope: { b: 2 },
      additional_demands: { hostname: 'caller', project_dir: '/caller', tags: ['y', 'x'] },
    },
    ownerDemands: { hostname: 'owner' },
    session: { hostname: 'session', executor_profile: 'session' },
    blueprint: agent({ demands: { executor_profile: 'blueprint', project_dir: '/blueprint', tags: ['x'] } }),
    parentScope: { a: 1, b: 1 },
    ids,
  });
  expect(plan.scope).toEqual({ a: 1, b: 2 });
  expect(plan.demands).toEqual({
    hostname: 'owner',
    executor_profile: 'session',
    project_dir: '/blueprint',
    executor_type: 'autonomous',
    tags: ['x', 'y'],
  });
});

test.each([
  [{ tags: 1 }, 'broken_blueprint', /agents.a.agent\.json: tags: /],
  [{ type: 'procedural', script: 'gone' }, 'script_not_found', /gone.script\.json: It is missing/],
])('a blueprint with %j is refused with the file and the cause', async (fields, error, message) => {
  const blueprint = await new BlueprintLibrary(writeBlueprints(agentFile('a', fields))).find('a');
  expect(refusalOf(() => claimed(blueprint))).toMatchObject({
    error,
    message: expect.stringMatching(message),
  });
});

describe('MCP servers', () => {
  const withEntry = (server: object) =>
    new BlueprintLibrary(
      writeBlueprints({
        ...agentFile('a'),
        'agents/a/agent.mcp.json': { mcpServers: { docs: server } },
        'mcp-servers/store/mcp-server.json': {
          url: 'http://127.0.0.1:1/${scope.team}/mcp',
          default_config: { Key: '${env.KEY}', Mode: 'read', Debug: 'on' },
          config_schema: { Team: { type: 'string', required: true } },
        },
      }),
    ).find('a');
  const ref = { ref: 'store', config: { Team: '${scope.team}', Mode: 'write', Debug: null } };

  test("a ref becomes the entry's URL and config, overlaid with the blueprint's", async () => {
    const blueprint = await withEntry(ref);
    expect(claimed(blueprint, { team: 'a/b?' }, { KEY: 'k' }).mcp_servers).toEqual({
      docs: { url: 'http://127.0.0.1:1/a%2Fb%3F/mcp', config: { Key: 'k', Mode: 'write', Team: 'a/b?' } },
    });
    expect(JSON.stringify(blueprint)).not.toContain('env.KEY');
  });

  test.each([
    [{ ref: 'gone' }, {}, { error: 'mcp_ref_resolution_failed', server_name: 'docs', ref: 'gone' }],
    [{ ref: 'store' }, {}, { error: 'missing_required_mcp_config', missing_fields: ['Team'] }],
    [ref, {}, { error: 'missing_required_mcp_config', missing_fields: ['Team'] }],
    [ref, { team: 'a\r\nX-Other: b' }, { error: 'invalid_mcp_config' }],
  ])('%j with the scope %j is refused', async (server, scope, detail) => {
    const blueprint = await withEntry(server);
    expect(refusalOf(() => claimed(blueprint, scope))).toMatchObject(detail);
  });

  test('an inline server in the older spelling equals the built-in entry', async () => {
    const headers = { 'X-Agent-Session-Id': '${AGENT_SESSION_ID}' };
    const inline = await withEntry({ type: 'http', url: '${AGENT_ORCHESTRATOR_MCP_URL}', headers });
    const expected = { url: '${runner.orchestrator_mcp_url}', config: { 'X-Agent-Session-Id': 'ses_1' } };
    expect(claimed(inline).mcp_servers?.docs).toEqual(expected);
    expect(claimed(profileBlueprint({ name: 'p', description: '' })).mcp_servers?.orchestrator).toEqual(
      expected,
    );
  });

  test('a command keeps its arguments apart', async () => {
    const blueprint = await withEntry({ command: 'docs', args: ['${scope.q}'], env: { K: '${env.K}' } });
    expect(claimed(blueprint, { q: 'a b; $c' }, { K: 'k' }).mcp_servers).toEqual({
      docs: { command: 'docs', args: ['a b; $c'], env: { K: 'k' } },
    });
  });
});

describe('placeholders', () => {
  const env = { SECRET: 's3cret$$&${env.SECRET}' };

  test("only the author's variables that are named like keys count as secrets", () => {
    const blueprint = agent({ system_prompt: '${env.A_TOKEN} ${env.TEAM} ${env.NO_TOKEN} ${params.prompt}' });
    const request = { ...start, parameters: { prompt: '${env.B_TOKEN}' } };
    const { resolvedBlueprint } = planRun({ request, blueprint, ids });
    expect(filledSecrets(resolvedBlueprint, { A_TOKEN: 'a', B_TOKEN: 'b', TEAM: 'docs' })).toEqual(['a']);
  });

  test('a variable is stored unresolved', () => {
    const plan = planRun({ request: start, blueprint: agent({ system_prompt: 'Key ${env.PATH}' }), ids });
    expect(plan.resolvedBlueprint?.system_prompt).toBe('Key ${env.PATH}');
  });

  test("a caller's value cannot name a variable or widen a policy, and neither can a runner", () => {
    const permissions = { read: true, edit: true, mcp: true, commands: ['${scope.x}'] };
    const blueprint = agent({
      system_prompt: '${env.${scope.x}}',
      description: '${env.SECRET}',
      permissions,
    });
    expect(claimed(blueprint, { x: 'SECRET' }, env)).toMatchObject({
      system_prompt: '${env.SECRET}',
      description: '${env.SECRET}',
      permissions,
    });
  });

  test("a runner that reads no templates gets the author's facade, and none from a caller's values", () => {
    const facade = '${runner.orchestrator_mcp_url}';
    const blueprint = agent({ system_prompt: `${facade} \${env.URL} \${scope.a}\${scope.b} \${scope.c}` });
    const scope = { a: '$', b: facade.slice(1), c: '${AGENT_SESSION_ID}' };
    expect(claimed(blueprint, scope, { URL: facade })).toMatchObject({
      system_prompt: `${facade} ${facade} $ ${facade.slice(1)} \${AGENT_SESSION_ID}`,
      templates: { system_prompt: `${facade} ${facade} $${facade} $\${AGENT_SESSION_ID}` },
    });
    expect(claimed(blueprint, { a: '$5', b: '', c: '' }).templates).toBeUndefined();
  });

  test('a text is the sum of its parts, whatever the values hold', () => {
    const fragment = fc.constantFrom(
      '$',
      '$$',
      '$&',
      '{',
      '}',
      '${env.SECRET}',
      '{env.SECRET}',
      '${scope.a}',
      'é',
    );
    const value = fc.array(fragment, { maxLength: 3 }).map((parts) => parts.join(''));
    const meanings = (a: string, b: string): [string, string][] => [
      ['${scope.a}', a],
      ['${scope.b}', b],
      ['${scope.list}', '[1,"x"]'],
      ['${params.prompt}', 'Go'],
      ['${runtime.run_id}', 'run_1'],
      ['${runtime.session_id}', 'ses_1'],
      ['${AGENT_SESSION_ID}', 'ses_1'],
      ['${AGENT_ORCHESTRATOR_MCP_URL}', '${runner.orchestrator_mcp_url}'],
      ['${env.SECRET}', env.SECRET],
      ...['${runner.orchestrator_mcp_url}', '${env.UNSET}', '${env.constructor}', '${scope.toString}']
        .concat('${HOME}', '$', '$$', ' ', '\n')
        .map((text): [string, string] => [text, text]),
    ];
    const picks = fc.array(fc.nat(meanings('', '').length - 1), { maxLength: 8 });
    fc.assert(
      fc.property(value, value, picks, (a, b, indexes) => {
        const parts = indexes.map((index) => meanings(a, b)[index]!);
        const blueprint = agent({ system_prompt: parts.map(([text]) => text).join('') });
        expect(claimed(blueprint, { a, b, list: [1, 'x'] }, env).system_prompt).toBe(
          parts.map(([, meaning]) => meaning).join(''),
        );
      }),
      { seed: 1, numRuns: 1000 },
    );
  });
});
