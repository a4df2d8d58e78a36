import fs from 'node:fs';
import path from 'node:path';

/**
 * A Vitest reporter that records the counts with the exit status. Vitest's own JSON report is
 * written too early to know of a missed coverage threshold.
 * @param {string} file
 * @param {Pick<NodeJS.EventEmitter, 'once'>} [host]
 * @returns {import('vitest/node').Reporter}
 */
export function countReporter(file, host = process) {
  return {
    onTestRunEnd(modules) {
      const counts = { passed: 0, failed: 0, skipped: 0 };
      for (const module of modules) {
        const states = [...module.children.allTests()].map((test) => test.result().state);
        for (const state of states) counts[state === 'pending' ? 'failed' : state] += 1;
        // The file did not load, or one of its hooks threw.
        if (module.state() === 'failed' && !states.includes('failed')) counts.failed += 1;
      }
      host.once('exit', (exitCode) => {
        fs.mkdirSync(path.dirname(file), { recursive: true });
        fs.writeFileSync(file, JSON.stringify({ ...counts, exitCode }));
      });
    },
  };
}
