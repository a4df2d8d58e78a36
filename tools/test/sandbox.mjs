import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';

/** A temporary folder with stand-in programs, which record their calls. */
export function sandbox() {
  const root = fs.mkdtempSync(path.join(process.env.QUARTERDECK_TEST_FOLDER ?? os.tmpdir(), 't'));
  const at = (...parts) => path.join(root, ...parts);
  const exists = (file) => fs.existsSync(at(file));
  const read = (file) => fs.readFileSync(at(file), 'utf8');
  const write = (file, content, mode) => {
    fs.mkdirSync(path.dirname(at(file)), { recursive: true });
    fs.writeFileSync(at(file), typeof content === 'string' ? content : JSON.stringify(content), { mode });
  };
  /** `provide FILE...` in the body makes empty programs. */
  const program = (file, body = '') =>
    write(
      file,
      `#!/bin/sh
PATH='${process.env.PATH}'; ROOT='${root}'
provide() { for file; do mkdir -p "$(dirname "$file")"; echo '#!/bin/sh' > "$file"; chmod +x "$file"; done; }
echo "${path.basename(file)} $*" >> "$ROOT/calls"
${body}
`,
      0o755,
    );
  const calls = () => (exists('calls') ? read('calls').trim().split('\n') : []);
  return { root, at, exists, read, write, program, calls, env: { PATH: at('bin') } };
}

/** A sandbox with the folders in which a checkout has its projects. */
export function emptyCheckout() {
  const box = sandbox();
  for (const parent of ['apps', 'libs', 'tools']) box.write(`${parent}/.keep`, '');
  return box;
}
