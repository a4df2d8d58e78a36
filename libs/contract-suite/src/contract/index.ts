import { describe, expect, it } from 'vitest';
import { badInputContract } from './bad-input.js';
import { type ContractSubject, manifestOf, nameOf } from './subject.js';
import { routeContract, scenarioContract } from './tools.js';
import { httpContract, stdioContract } from './transports.js';

/**
 * The suite that every server passes, run on its built bundle.
 *
 * @example
 * describeContract({
 *   bin: 'clock-mcp',
 *   stalledEnv: (address) => ({ CLOCK_URL: `http://${address}` }),
 *   async backend() {
 *     const { url, token, close } = await startClock();
 *     const scenario = async (call) => expect((await call('get_time')).status).toBe('ok');
 *     return { env: { CLOCK_URL: url, CLOCK_TOKEN: token }, secrets: [token], scenario, close };
 *   },
 * });
 */
export function describeContract(subject: ContractSubject): void {
  describe(`the contract of ${nameOf(subject)}`, () => {
    it('keeps the definition of each tool', async () => {
      const { tools } = await manifestOf(subject);
      for (const tool of tools) {
        await expect(`${JSON.stringify(tool, null, 2)}\n`).toMatchFileSnapshot(
          `__snapshots__/${tool.name}.snap`,
        );
      }
    });
    for (const transport of ['stdio', 'http'] as const) {
      describe(`over ${transport}`, () => {
        (transport === 'stdio' ? stdioContract : httpContract)(subject);
        badInputContract(subject, transport);
        for (const client of ['1.x', '2.x'] as const) {
          describe(`with the ${client} client`, () => {
            routeContract(subject, { transport, client });
            // A tool's code is the same on every route, so each transport and each client meets all tools once.
            if (client === (transport === 'stdio' ? '2.x' : '1.x'))
              scenarioContract(subject, { transport, client });
          });
        }
      });
    }
  });
}
