import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

/** @typedef {{pid: number, parent: number, startedAt: number, name: string}} LiveProcess */

const SHORTEST_ID = 32;
const GIVE_UP_MS = 10_000;

/** @param {number} pid @param {string} file */
function readProc(pid, file) {
  try {
    return fs.readFileSync(`/proc/${pid}/${file}`, 'latin1');
  } catch {
    // The process has ended, or belongs to another user.
    return '';
  }
}

/** @returns {LiveProcess[]} the processes that are no older than this one; none where there is no /proc */
function youngerProcesses() {
  const pids = fs.existsSync('/proc') ? fs.readdirSync('/proc').map(Number).filter(Boolean) : [];
  const all = pids.flatMap((pid) => {
    const [, name = '', rest = ''] = /^\d+ \((.*)\) (.*)/s.exec(readProc(pid, 'stat')) ?? [];
    const fields = rest.split(' ');
    const isLive = rest !== '' && fields[0] !== 'Z';
    return isLive ? [{ pid, name, parent: Number(fields[1]), startedAt: Number(fields[19]) }] : [];
  });
  const self = all.find(({ pid }) => pid === process.pid);
  return all.filter((each) => self && each !== self && each.startedAt >= self.startedAt);
}

/** A pid alone could be reused by a stranger. */
const identity = (/** @type {LiveProcess} */ { pid, startedAt }) => `${pid}@${startedAt}`;

/**
 * Descendants count too, because some, such as PostgreSQL's and Chromium's, overwrite their environment.
 * @param {string} id
 * @param {Map<string, unknown>} known those found earlier, whose parents may have ended since
 */
function findCarriers(id, known) {
  const candidates = youngerProcesses();
  const found = new Set(
    candidates.filter((each) => known.has(identity(each)) || readProc(each.pid, 'environ').includes(id)),
  );
  for (const { pid } of found) for (const each of candidates) if (each.parent === pid) found.add(each);
  return [...found];
}

/** @param {number} pid @param {NodeJS.Signals} signal */
function send(pid, signal) {
  try {
    process.kill(pid, signal);
  } catch {
    // It has ended meanwhile.
  }
}

/**
 * Ends each process that was started after this one with `id` in its environment, and its descendants.
 * SIGTERM comes first, so that PostgreSQL can give back its shared memory.
 * @param {string} id
 * @returns {Promise<string[]>} the name and pid of each
 */
export async function endProcessesCarrying(id, graceMs = 2_000) {
  if (id.length < SHORTEST_ID) throw new Error(`"${id}" is too short to belong to one test run alone.`);
  const start = performance.now();
  /** @type {Map<string, string>} */
  const known = new Map();
  while (performance.now() - start < GIVE_UP_MS) {
    const carriers = findCarriers(id, known);
    if (carriers.length === 0) break;
    for (const each of carriers) {
      if (performance.now() - start >= graceMs) send(each.pid, 'SIGKILL');
      else if (!known.has(identity(each))) send(each.pid, 'SIGTERM');
      known.set(identity(each), `${each.name} (${each.pid})`);
    }
    await sleep(25);
  }
  return [...known.values()];
}
