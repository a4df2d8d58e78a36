import fs from 'node:fs';
import path from 'node:path';
import { packageInfo } from '@quarterdeck/base';
import { connect } from '@quarterdeck/contract-suite';
import { temporaryFolder } from '@quarterdeck/testing';
import { expect, onTestFinished, test } from 'vitest';

test('a server needs its view only once that is asked for, and its code holds none of it', async () => {
  const copy = temporaryFolder();
  for (const name of ['package.json', 'dist/todo-mcp.mjs', 'dist/todo-mcp'])
    fs.cpSync(path.join(packageInfo().root, name), path.join(copy, name), { recursive: true });
  const file = path.join(copy, 'dist/todo-mcp/todos.html');
  const html = fs.readFileSync(file, 'utf8');
  fs.rmSync(file);

  const { client, tools, close } = await connect(path.join(copy, 'dist/todo-mcp.mjs'));
  onTestFinished(close);
  const uri = tools.find(({ name }) => name === 'list_todos')!._meta!.ui.resourceUri;
  expect((await client.listResources()).resources.map((each) => each.uri)).toContain(uri);
  await expect(client.readResource({ uri })).rejects.toThrow(/cannot be read.*install the package again/);
  fs.writeFileSync(file, 'written after the start');
  expect((await client.readResource({ uri })).contents).toMatchObject([{ text: 'written after the start' }]);

  const scripts = fs
    .readdirSync(copy, { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith('.mjs'));
  const hasViewCode = (text: string) => text.includes('ui/initialize');
  expect(hasViewCode(html)).toBe(true);
  expect(scripts.filter((name) => hasViewCode(fs.readFileSync(path.join(copy, name), 'utf8')))).toEqual([]);
});
