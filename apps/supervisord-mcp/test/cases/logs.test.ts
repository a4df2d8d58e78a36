import { openServer } from '@quarterdeck/contract-suite';
import { recordingsPath } from '@quarterdeck/testing';
import { afterAll, describe, expect, it } from 'vitest';
import { server } from '../../src/server.js';
import { followNumbers } from '../follow.js';
import { serve } from '../serve.js';

const copyOf = recordingsPath('supervisord/cases');

describe.skipIf(!copyOf)('the hard logs', async () => {
  const { daemon } = copyOf ? await serve({ copyOf, transport: 'tcp', env: { API_KEY: 'made-up-key' } }) : {};
  const [api, direct] = ['true', 'false'].map(
    (apiOnly) => daemon && openServer(server, { ...daemon.env, SUPERVISORD_API_ONLY: apiOnly }),
  );
  afterAll(() => Promise.all([api.close(), direct.close()]));

  describe.each([
    ['through the API', api],
    ['directly', direct],
  ])('%s', (_, route) => {
    const logs = (name, args) => route.call('get_logs', { name, ...args });
    const linesOf = async (name, lines) => (await logs(name, { lines })).data.lines;

    it('strips control bytes', async () => {
      await expect
        .poll(() => linesOf('colour'))
        .toEqual(['ERROR disk full', 'bell and nul here', '<b>&amp; ]]> stays as written']);
    });

    it('reads bytes that do not decode', async () => {
      await expect.poll(() => linesOf('latin1')).toEqual(['first', 'caf\ufffd opened', 'last']);
      await expect.poll(() => linesOf('wide', 1)).toEqual(['2000 日本語のログ 🚀']);
      // The count decides inside which character a read begins.
      for (const count of [...Array.from({ length: 32 }, (_, index) => index + 1), 99, 200]) {
        expect(await linesOf('wide', count)).toEqual(
          Array.from({ length: count }, (_, index) => `${2001 - count + index} 日本語のログ 🚀`),
        );
      }
      expect(daemon.mainLog()).not.toContain('Traceback');
    });

    it('says where the output goes', async () => {
      expect((await logs('nolog')).message).toContain('No log is kept');
      expect((await logs('console')).message).toContain("daemon's own /dev/stdout");
      await expect
        .poll(() => logs('merged', { stderr: true }))
        .toMatchObject({
          message: expect.stringContaining('streams are joined'),
          data: { lines: ['to stdout', 'to stderr'] },
        });
    });
  });

  it('follows across a rotation: the API declares the gap, the backups fill it', async () => {
    let isOver = false;
    const [, filled] = await Promise.all([
      followNumbers(api.call, 'rotating', ({ gaps }) => (isOver = gaps > 0)),
      followNumbers(direct.call, 'rotating', ({ numbers }) => isOver && numbers.at(-1) - numbers[0] > 45),
    ]);
    expect(filled.gaps).toBe(0);
  });
});
