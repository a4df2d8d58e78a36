import type { Environment } from '@quarterdeck/base';
import type { BlueprintLibrary } from './blueprints/index.js';
import type { Limits } from './settings.js';
import type { Store } from './store/store.js';

/** What every operation of the coordinator works with. */
export interface Dependencies {
  store: Store;
  library: BlueprintLibrary;
  limits: Limits;
  maxPageBytes: number;
  /** Fills `${env.K}`. */
  env: Environment;
  /** The only runner is the one in this process, so a run that it cannot take is refused at once. */
  isLocal: boolean;
}
