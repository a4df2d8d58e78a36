import { ClaimedRun } from '@quarterdeck/coordinator-protocol';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { mcpServersOf } from './mcp-servers.js';
import { fill, templatesOf, withGuessedTemplates } from './placeholders.js';

const facade = { url: 'http://127.0.0.1:4000/mcp', sessionId: 'ses_1', token: 'qdr_secret' };
const FACADE = '${runner.orchestrator_mcp_url}';

/** The templates of a blueprint into which upstream's coordinator has put these values. */
function guessed(blueprint: object, values: object) {
  const ids = { run_id: 'r', session_id: 's', type: 'start_session', status: 'claimed', created_at: '' };
  const run = ClaimedRun.parse({ ...ids, ...values, resolved_agent_blueprint: { name: 'a', ...blueprint } });
  return templatesOf(withGuessedTemplates(run).resolved_agent_blueprint!);
}

test("a caller's value stays as it is, and the author's placeholders around it are filled", () => {
  const fragment = fc.constantFrom(
    '$',
    '$$',
    '$&',
    '{',
    '}',
    'é',
    FACADE,
    FACADE.slice(1),
    '${AGENT_SESSION_ID}',
  );
  fc.assert(
    fc.property(fc.array(fragment, { maxLength: 4 }), (parts) => {
      const prompt = `<${parts.join('')}>`;
      const templates = guessed(
        { system_prompt: `$$ $${FACADE}${prompt}\${AGENT_SESSION_ID}` },
        { parameters: { prompt } },
      );
      expect(fill(templates, facade).system_prompt).toBe(`$$ $${facade.url}${prompt}ses_1`);
    }),
    { seed: 1, numRuns: 300 },
  );
});

test("a value that is the facade's placeholder gets no token, and does not cost the author's entry its own", () => {
  const values = { scope: { nested: [FACADE] } };
  const own = { url: FACADE, config: { 'X-Agent-Session-Id': 'ses_1', Note: FACADE } };
  expect(mcpServersOf(guessed({ mcp_servers: { own } }, values), facade)).toMatchObject([
    { url: facade.url, headers: { Authorization: 'Bearer qdr_secret', Note: FACADE } },
  ]);
  const chosen = guessed({ mcp_servers: { chosen: { url: FACADE } } }, values);
  expect(() => mcpServersOf(chosen, facade)).toThrow('no usable url');
});
