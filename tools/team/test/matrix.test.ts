// Tries every tool, resource, prompt and route with each kind of caller. The services list what they have, so a
// new one is tried unasked, and fails here until it has a rule.
import { NO_AUTHENTICATION, ON_BEHALF_META, onBehalfOf } from '@quarterdeck/auth';
import { createContext, maskCredentials } from '@quarterdeck/base';
import { ROUTE_RULES } from '@quarterdeck/coordinator';
import { Runtime } from '@quarterdeck/mcp-core';
import { startHttpServer } from '@quarterdeck/mcp-core/http';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { callersOf, expected, namedToken } from './callers.js';
import { startDeployment } from './deployment.js';
import { argumentsNaming, NOBODY, requestsNaming } from './naming.js';
import { callThroughAssistant, callTool, outcomeOf, rpc, send } from './requests.js';
import { personWithWork } from './work.js';

const MCP_ROUTE_RULES = {
  'GET /health': () => 'public',
  'GET /.well-known/oauth-protected-resource/*': () => 'public',
  'GET /metrics': (server) => `${server}:read`,
  // The rule is that of the tool, resource or prompt in the body.
  'ALL /mcp': undefined,
};

/** No tool takes these, so a call that is let in ends as `invalid_input` and changes nothing. */
const REFUSED_ARGUMENTS = { no_such_argument: true };

const ruleOf = (server, { annotations }) => `${server}:${annotations.readOnlyHint ? 'read' : 'write'}`;
const withoutIds = (route) => route.replace(/:\w+|\{\w+\}|\*/g, 'none');

const endings = [];
let deployment, alice, bob, admin;
const serverNamed = (name) => deployment.servers.find((server) => server.name === name);

beforeAll(async () => {
  deployment = await startDeployment((end) => endings.unshift(end));
  admin = await namedToken(deployment, 'root', 'admin');
  alice = await personWithWork(deployment, 'alice');
  bob = await personWithWork(deployment, 'bob');
}, 120_000);

afterAll(async () => {
  for (const end of endings) await end();
});

/** Each cell whose outcome is not the wanted one. A row is `[name, wanted(caller), attempt(token)]`. */
async function faultsIn(callers, rows) {
  expect(rows.length).toBeGreaterThan(0);
  const faults = [];
  for (const [name, wanted, attempt] of rows) {
    const tryAs = async (caller) => {
      const outcome = await attempt(caller.token);
      if (outcome !== wanted(caller))
        faults.push(`${name}, as ${caller.kind}: ${outcome}, not ${wanted(caller)}`);
    };
    await Promise.all(callers.map(tryAs));
  }
  return faults;
}

const under = (rule) => (caller) => expected(caller, rule);

/** A caller who lacks a scope is not shown what needs it, and then hears that it does not exist. */
const shownOrHidden = (reply, isShown) =>
  outcomeOf(reply) === 'let in' && !isShown(reply.json) ? 'forbidden' : outcomeOf(reply);

function toolRows({ name: server, tools }, call) {
  return tools.map((tool) => [
    tool.name,
    under(ruleOf(server, tool)),
    async (token) => {
      const reply = await call(token, tool.name, REFUSED_ARGUMENTS);
      const outcome = outcomeOf(reply);
      return outcome === 'let in' && reply.envelope?.error?.code !== 'invalid_input' ? reply.text : outcome;
    },
  ]);
}

async function resourceRows({ name, url }) {
  const listed = async (method) => (await rpc(url, admin, method)).json.result ?? {};
  const { resources = [] } = await listed('resources/list');
  const { resourceTemplates = [] } = await listed('resources/templates/list');
  expect(resources).toContainEqual(expect.objectContaining({ uri: expect.stringMatching(/^ui:\/\//) }));
  for (const { uriTemplate } of resourceTemplates)
    expect(
      resources.some(({ uri }) => uri.startsWith(uriTemplate.split('{')[0])),
      uriTemplate,
    ).toBe(true);
  return resources.map(({ uri }) => [
    uri,
    under(`${name}:read`),
    async (token) => shownOrHidden(await rpc(url, token, 'resources/read', { uri }), ({ result }) => result),
  ]);
}

describe.each(['todo', 'supervisord', 'coder-fleet', 'orchestrator'])('%s-mcp', (name) => {
  let server, callers;
  beforeAll(async () => {
    server = serverNamed(name);
    callers = await callersOf(deployment, name, bob.runToken);
  });

  test('holds each caller to the rule of each tool, resource and route', async () => {
    const { url } = server;
    const routes = Object.entries(MCP_ROUTE_RULES).flatMap(([route, rule]) =>
      rule
        ? [[route, under(rule(name)), (token) => send(url, withoutIds(route), token).then(outcomeOf)]]
        : [],
    );
    const rows = [
      ...toolRows(server, (...call) => callTool(url, ...call)),
      ...(await resourceRows(server)),
      ...routes,
    ];
    expect(await faultsIn(callers, rows)).toEqual([]);
  });

  test('lists each caller exactly the tools that it may use, and no prompt or resource without a scope', async () => {
    for (const caller of callers) {
      const listed = async (kind) =>
        (await rpc(server.url, caller.token, `${kind}/list`)).json.result?.[kind] ?? [];
      const allowed = server.tools.filter((tool) => expected(caller, ruleOf(name, tool)) === 'let in');
      const names = (tools) => tools.map((tool) => tool.name);
      expect(names(await listed('tools')), caller.kind).toEqual(names(allowed));
      if (allowed.length === 0)
        expect([await listed('prompts'), await listed('resources')]).toEqual([[], []]);
    }
  });
});

test('every route of an MCP server has a rule', async () => {
  const context = createContext(deployment.settings, { write() {} });
  const runtime = new Runtime({ name: 'empty', tools: [], createServices: () => ({}) }, context);
  const server = await startHttpServer(runtime, {
    host: '127.0.0.1',
    port: 0,
    authenticate: NO_AUTHENTICATION,
  });
  await server.close();
  expect(server.routes.toSorted()).toEqual(Object.keys(MCP_ROUTE_RULES).sort());
});

test("a runner's facade takes its runs' tokens and no other", async () => {
  const callers = (await callersOf(deployment, 'facade', bob.runToken)).map((caller) => ({
    ...caller,
    scope: caller.kind === 'run' ? 'orchestrator:write' : undefined,
  }));
  const rows = toolRows(serverNamed('orchestrator'), (...call) => callTool(bob.facadeUrl, ...call));
  expect(await faultsIn(callers, rows)).toEqual([]);
});

const coordinatorRoutes = () => deployment.coordinator.routes.map(({ method, path }) => `${method} ${path}`);

test('the coordinator holds each caller to the rule of each route', async () => {
  const rows = coordinatorRoutes().map((route) => {
    expect(ROUTE_RULES, 'a route without a rule').toHaveProperty([route]);
    const { scope, agents, runners } = ROUTE_RULES[route];
    const wanted = (caller) => {
      if (caller.kind === 'run') return agents ? 'let in' : 'forbidden';
      return runners && caller.scope === 'runner' ? 'let in' : expected(caller, scope ?? 'any token');
    };
    const attempt = (token) => send(deployment.coordinator.url, `${withoutIds(route)}?self=true`, token);
    return [route, wanted, (token) => attempt(token).then(outcomeOf)];
  });
  expect(await faultsIn(await callersOf(deployment, 'coordinator', bob.runToken), rows)).toEqual([]);
});

async function assistantRoutes() {
  const { paths } = (await send(deployment.assistantUrl, 'GET /openapi.json')).json;
  return Object.entries(paths).flatMap(([path, operations]) =>
    Object.entries(operations).map(([method, each]) => [`${method.toUpperCase()} ${path}`, each['x-scope']]),
  );
}

test('the assistant holds each caller to the rule of each route, and of each tool behind it', async () => {
  const url = deployment.assistantUrl;
  const routes = (await assistantRoutes()).map(([route, rule]) => [
    route,
    under(rule),
    (token) => send(url, withoutIds(route), token).then(outcomeOf),
  ]);
  const tools = deployment.servers.flatMap((server) =>
    toolRows(server, (token, ...call) => callThroughAssistant(url, token, server.name, ...call)),
  );
  const callers = await callersOf(deployment, 'assistant', bob.runToken);
  expect(await faultsIn(callers, [...routes, ...tools])).toEqual([]);
}, 120_000);

describe("another owner's work", () => {
  async function stateOfAlice() {
    const replies = await Promise.all([
      callTool(serverNamed('todo').url, alice.token, 'list_todos', {}),
      send(deployment.coordinator.url, 'GET /sessions', alice.token),
      send(deployment.assistantUrl, `GET /threads/${alice.ids.thread}`, alice.token),
    ]);
    for (const { text } of replies) expect(text).toContain(alice.secret);
    return replies.map(({ text }) => text.replace(/"duration_ms":\d+/g, ''));
  }

  const withoutNumbers = (text) => text.replace(/\b[a-z]+_[\da-f-]{12,}|\d+/g, 'N');

  /**
   * `attemptsOn(person)` gives each `[name, send]`. On Alice's work each must be `not_found`, or get the reply
   * that it gets for work that does not exist. It must show and change nothing of hers.
   */
  async function expectNothingOfAlice(attemptsOn) {
    const before = await stateOfAlice();
    const onNobody = attemptsOn({ ...NOBODY, secret: alice.secret });
    const faults = [];
    let missing = 0;
    for (const [index, [name, attempt]] of attemptsOn(alice).entries()) {
      const { status, text } = await attempt();
      const isNamed = (id) => name.includes(id);
      const shown = [alice.ids.session, alice.ids.thread].filter((id) => !isNamed(id));
      const isMissing = status === 404 || text.includes('"not_found"');
      missing += isMissing;
      const namesWork = name !== onNobody[index][0];
      const differs =
        namesWork && !isMissing && withoutNumbers(text) !== withoutNumbers((await onNobody[index][1]()).text);
      if (differs || [alice.secret, ...shown].some((leak) => text.includes(leak)))
        faults.push(`${name}: ${text}`);
    }
    expect(faults).toEqual([]);
    expect(missing).toBeGreaterThan(3);
    expect(await stateOfAlice()).toEqual(before);
  }

  const toolAttempts = (server, call) => (person) =>
    serverNamed(server).tools.flatMap((tool) =>
      argumentsNaming(tool, person).map((args) => [
        `${tool.name} ${JSON.stringify(args)}`,
        () => call(tool.name, args),
      ]),
    );

  const routeAttempts = (url, routes, token) => (person) =>
    routes
      .flatMap((route) => requestsNaming(route, person))
      .map(({ route, body }) => [`${route} ${JSON.stringify(body)}`, () => send(url, route, token, body)]);

  test.each(['todo', 'orchestrator'])('is out of reach of each tool of %s-mcp', async (server) => {
    const { url } = serverNamed(server);
    await expectNothingOfAlice(toolAttempts(server, (...call) => callTool(url, bob.token, ...call)));
    await expectNothingOfAlice(
      toolAttempts(server, (...call) =>
        callThroughAssistant(deployment.assistantUrl, bob.token, server, ...call),
      ),
    );
  });

  test.each(['todo', 'orchestrator'])(
    'is in no resource of %s-mcp, though its owner finds it there',
    async (server) => {
      const { url } = serverNamed(server);
      const { resources } = (await rpc(url, admin, 'resources/list')).json.result;
      const read = async (token, more = {}) => {
        const replies = await Promise.all(
          resources.map(({ uri }) => rpc(url, token, 'resources/read', { uri, ...more })),
        );
        return replies.map(({ json }) => json.result.contents[0].text).join();
      };
      for (const token of [alice.token, admin]) expect(await read(token)).toContain(alice.secret);
      const forBob = {
        _meta: { [ON_BEHALF_META]: onBehalfOf({ name: 'bob', owner: 'bob', scopes: ['write'] }) },
      };
      for (const text of [await read(bob.token), await read(admin, forBob)]) {
        expect(text).toContain(bob.secret);
        for (const leak of ['alice', alice.ids.session, alice.ids.request]) expect(text).not.toContain(leak);
      }
    },
  );

  test('is out of reach of each tool of an agent', () =>
    expectNothingOfAlice(
      toolAttempts('orchestrator', (...call) => callTool(bob.facadeUrl, bob.runToken, ...call)),
    ));

  test.each(['token', 'runToken'])("is out of reach of the coordinator's routes, with a %s", (kind) => {
    const routes = coordinatorRoutes().filter((route) => {
      const { scope, agents } = ROUTE_RULES[route];
      return scope?.startsWith('orchestrator:') && (agents || kind === 'token');
    });
    return expectNothingOfAlice(routeAttempts(deployment.coordinator.url, routes, bob[kind]));
  });

  test("is out of reach of the assistant's routes", async () => {
    const routes = (await assistantRoutes()).flatMap(([route, rule]) => (rule === 'public' ? [] : route));
    await expectNothingOfAlice(routeAttempts(deployment.assistantUrl, routes, bob.token));
  });

  test("is in no service's log, which a process manager shows to whoever reads supervisord's", () => {
    const logs = deployment.logs();
    expect(logs).toContain('"caller":"alice"');
    expect(logs).not.toContain(alice.secret);
    const code = /#code=(\S+)/.exec(logs)[1];
    expect(maskCredentials(logs)).not.toContain(code);
  });

  test("completes no prompt's argument, though it does for its owner and an admin", async () => {
    const completions = async (token) => {
      const replies = deployment.servers.flatMap(({ url, prompts = [] }) =>
        prompts.flatMap(({ name, arguments: all }) =>
          all.map((argument) =>
            rpc(url, token, 'completion/complete', {
              ref: { type: 'ref/prompt', name },
              argument: { name: argument, value: '' },
            }),
          ),
        ),
      );
      const values = (await Promise.all(replies)).flatMap(({ json }) => json.result.completion.values);
      return values.filter((value) => [alice.secret, alice.ids.session].includes(value));
    };
    for (const token of [alice.token, admin]) expect(await completions(token)).toHaveLength(2);
    expect(await completions(bob.token)).toEqual([]);
  });
});
