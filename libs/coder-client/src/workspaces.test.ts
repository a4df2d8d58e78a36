import fc from 'fast-check';
import { http, HttpResponse } from 'msw';
import { expect, test } from 'vitest';
import { coderWith } from '../test/loopback.js';
import { Build } from './workspaces.js';

const json = HttpResponse.json;

test("lists only the caller's workspaces, past a server's own page size", async () => {
  const all = Array.from({ length: 70 }, (_, index) => ({ id: `${index}`, name: `w${index}` }));
  const { coder, requests } = await coderWith([
    http.get('*/workspaces', ({ request }) => {
      const offset = Number(new URL(request.url).searchParams.get('offset'));
      return json({ workspaces: all.slice(offset, offset + 25), count: 70 });
    }),
  ]);
  expect(await coder.workspaces.listOwn()).toMatchObject(all);
  expect(requests).toEqual(
    [0, 25, 50].map((offset) => `GET /api/v2/workspaces?q=owner%3Ame&limit=200&offset=${offset}`),
  );
});

test('drops secrets and scripts, and keeps unknown states', async () => {
  const agent = { status: 'novel', environment_variables: { KEY: 'hush' }, scripts: [{ script: 'hush' }] };
  const latest_build = {
    template_version_preset_id: '00000000-0000-0000-0000-000000000000',
    resources: [{}, { agents: [agent] }],
  };
  const { coder } = await coderWith([http.get('*', () => json({ id: 'w', name: 'a', latest_build }))]);
  expect(await coder.workspaces.get('w')).toEqual({
    id: 'w',
    name: 'a',
    latest_build: { daemons: [{ status: 'novel', apps: [] }] },
  });
});

test('finds a whole name in any case, and never puts other text in a path or query', async () => {
  const { coder, requests } = await coderWith([
    http.get('*/workspace/:name', () => json({}, { status: 404 })),
    http.get('*/workspaces', () =>
      json({
        workspaces: [
          { id: '1', name: 'fix-2' },
          { id: '2', name: 'Fix' },
        ],
        count: 2,
      }),
    ),
  ]);
  for (const name of ['..', 'a owner:other', 'a/b'])
    expect(await coder.workspaces.findOwn(name)).toBeUndefined();
  expect(requests).toEqual([]);
  expect((await coder.workspaces.findOwn('FIX')).id).toBe('2');
  expect(await coder.workspaces.findOwn('fi')).toBeUndefined();
});

test('a build parses whatever its plain fields hold', () => {
  const keys = fc.constantFrom('id', 'status', 'created_at', 'job', 'build_number', 'has_ai_task');
  fc.assert(
    fc.property(
      fc.dictionary(keys, fc.jsonValue()),
      (build) => void expect(Build.safeParse(build).success).toBe(true),
    ),
    { seed: 1 },
  );
});
