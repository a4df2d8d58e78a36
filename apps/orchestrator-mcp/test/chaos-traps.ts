// Holds set-up, a check or a git command at a chosen step, so that a kill comes at the same step in every run.
import fs from 'node:fs';
import path from 'node:path';
import { execFileSync } from 'node:child_process';
import { temporaryFolder } from '@quarterdeck/testing';
import { writeFiles } from './shop.js';

/** A `landing` is any git command after a check has passed, and the `move` is the one that moves the target. */
export type Step = 'setup' | 'check' | 'git' | 'landing' | 'move';

export function newTraps() {
  const folder = temporaryFolder();
  const at = (file: string) => path.join(folder, file);
  const linesOf = (file: string): string[] => fs.readFileSync(at(file), 'utf8').match(/.+/g) ?? [];
  const git = execFileSync('sh', ['-c', 'command -v git'], { encoding: 'utf8' }).trim();

  // Steps may run side by side, and only the one that makes the folder is held.
  const step = `step() {
  echo "$1" >> ${at('steps')}
  read -r name number id < ${at('trap')}
  [ "$name" = "$1" ] && [ "$(grep -cx "$1" ${at('steps')})" -ge "$number" ] && mkdir ${at('held-$id')} 2>&- || return 0
  until [ -e ${at('free-$id')} ]; do sleep 0.1; done
}`;
  const scripts = {
    'bin/git': `#!/bin/sh
${step}
step git
[ -e ${at('passed')} ] && step landing
case "$*" in merge*--ff-only*) step move; esac
exec ${git} "$@"
`,
    setup: `set -e\n${step}\nmkdir -p deps\nstep setup\ncp .env deps/ready\n`,
    // Two files of one name, one in left/ and one in right/, pass apart and fail together.
    check: `set -e
${step}
rm -f ${at('passed')}
step check
test -e deps/ready
for file in left/*; do if [ -e "right/\${file#left/}" ]; then exit 1; fi; done
export GIT_INDEX_FILE=${at('index-$$')}
${git} add --all
${git} write-tree >> ${at('trees')}
touch ${at('passed')}
`,
  };
  writeFiles(folder, scripts, 0o755);
  writeFiles(folder, { trap: 'none\n', trees: '' });

  let traps = 0;
  return {
    /** For the runner. */
    PATH: `${at('bin')}:${process.env.PATH}`,
    preparation: { copy: ['.env'], setup: `sh ${at('setup')}`, check: `sh ${at('check')}` },
    /** The trees on which the check has passed. */
    passedTrees: () => linesOf('trees'),
    /** How often the step has come since the last `set`. */
    count: (name: Step) => linesOf('steps').filter((line) => line === name).length,

    /** Holds the step when it comes for the given time from now. */
    set(name: Step | 'none', number = 1) {
      const id = ++traps;
      fs.rmSync(at('passed'), { force: true });
      writeFiles(folder, { steps: '', trap: `${name} ${number} ${id}\n` });
      return {
        isHolding: () => fs.existsSync(at(`held-${id}`)),
        release: () => writeFiles(folder, { [`free-${id}`]: '' }),
      };
    },
  };
}
