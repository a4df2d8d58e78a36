import { spawnSync } from 'node:child_process';
import { expect, it } from 'vitest';
import { stackTracesIn } from './stack-traces.js';

// Nx sets FORCE_COLOR, and a log's colours are gone before its traces are looked for.
const stderrOf = (program, ...args) =>
  spawnSync(program, args, { encoding: 'utf8', env: { PATH: process.env.PATH } }).stderr.trimEnd();
const python = (source) => stderrOf('python3', '-c', source);
const node = (source) => stderrOf(process.execPath, '-e', `try { ${source} } catch (e) { console.error(e) }`);

const JAVA = `Exception in thread "main" java.lang.IllegalStateException: no pool
\tat shop.Db.open(Db.java:31)
\tSuppressed: java.io.IOException: closed
\t\tat shop.Db.close(Db.java:50)
Caused by: java.net.ConnectException: Connection refused
\tat java.base/sun.nio.ch.Net.connect0(Native Method)
\t... 2 more`;
const GO = `panic: runtime error: invalid memory address or nil pointer dereference
[signal SIGSEGV: segmentation violation code=0x1 addr=0x0 pc=0x47e0d6]

goroutine 18 [running]:
example.test/shop.(*Cart).Add(0x0, {0x4a1f20, 0x3})
\t/src/cart.go:14 +0x16
main.each[...](...)
\t/src/main.go:9
created by main.main in goroutine 1
\t/src/main.go:21 +0x25`;

it.each([
  ['Python', python('{}[7]'), 'KeyError: 7'],
  ['a syntax error in Python', python('def'), 'SyntaxError: invalid syntax'],
  [
    'a chain in Python',
    python(
      'try:\n try: raise OSError("a\\nb")\n except Exception as e: raise KeyError(1) from e\nexcept KeyError: raise ValueError("last")',
    ),
    'ValueError: last',
  ],
  ['Node', node('null.x'), "TypeError: Cannot read properties of null (reading 'x')"],
  ['Node, with a cause', node('throw new Error("outer", { cause: new Error("inner") })'), 'Error: outer'],
  ['Node, with a long message', node('require("./absent")'), "Error: Cannot find module './absent'"],
  [
    'Node, from an emitter',
    `${node('null.x')}\nEmitted 'error' event on Server instance at:\n    at emit (node:net:1:1)`,
    "TypeError: Cannot read properties of null (reading 'x')",
  ],
  ['Java', JAVA, JAVA.split('\n')[0]],
  ['Go', GO, GO.split('\n')[0]],
])('finds the whole trace of %s, and no more', (_, text, summary) => {
  const trace = text.split('\n');
  expect(stackTracesIn(['Error: unrelated', ...trace, '', 'listening', ...trace])).toEqual([
    { first: 1, last: trace.length, summary },
    { first: trace.length + 3, last: 2 * trace.length + 2, summary },
  ]);
});

it('finds none in ordinary lines', () => {
  expect(stackTracesIn(['ERROR no route', '  indented', 'at noon', 'panic button pressed'])).toEqual([]);
});
