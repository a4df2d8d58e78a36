import path from 'node:path';
import { AppError } from '@quarterdeck/base';
import type { Blueprint } from '@quarterdeck/coordinator-protocol';
import { blueprintOf, builtInBlueprints } from './built-in.js';
import { BrokenFile, namesIn, statOf } from './files.js';
import { completeAgent, readAgent } from './load.js';

/**
 * The blueprints of one agents folder. Every call reads the files, so an edit counts at once; they are
 * few and small, and reading them directly costs less than a trip to the thread pool.
 */
export class BlueprintLibrary {
  private readonly folder: string;

  constructor(agentsDir: string) {
    this.folder = path.resolve(agentsDir);
  }

  /** Lists the blueprints, sorted by name. A broken blueprint is inactive and has a `problem`. */
  list(): Promise<Blueprint[]> {
    return this.withNames((names) => {
      const found = names.flatMap((name) => this.load(name, false) ?? []);
      return found.length > 0 ? found : builtInBlueprints();
    });
  }

  /** `raw` leaves out what its capabilities add. */
  find(name: string, { raw = false }: { raw?: boolean } = {}): Promise<Blueprint | undefined> {
    return this.withNames((names) => {
      // Only a name that the folder lists becomes part of a path.
      const found = names.includes(name) ? this.load(name, raw) : undefined;
      if (found) return found;
      const builtIn = builtInBlueprints().find((blueprint) => blueprint.name === name);
      return builtIn && !names.some((other) => this.load(other, true)) ? builtIn : undefined;
    });
  }

  private withNames<T>(use: (names: string[]) => T): Promise<T> {
    try {
      return Promise.resolve(use(namesIn(this.folder)));
    } catch (error) {
      if (!(error instanceof BrokenFile)) throw error;
      return Promise.reject(
        new AppError('not_configured', `The agents folder ${error.message}`, {
          hint: 'Check its permissions, or set AGENT_ORCHESTRATOR_AGENTS_DIR.',
          reason: 'unreadable_agents_folder',
        }),
      );
    }
  }

  private load(name: string, raw: boolean): Blueprint | undefined {
    const folder = path.join(this.folder, name);
    let agent = blueprintOf({ name, description: '' });
    try {
      if (!statOf(folder)?.isDirectory()) return undefined;
      agent = readAgent(folder);
      return completeAgent(agent, folder, raw);
    } catch (error) {
      if (!(error instanceof BrokenFile)) throw error;
      return { ...agent, status: 'inactive', problem: { path: error.path, cause: error.problem } };
    }
  }
}
