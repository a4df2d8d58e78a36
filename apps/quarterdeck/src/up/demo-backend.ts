import type { Environment } from '@quarterdeck/base';

/** A backend that `up` starts itself. */
export interface DemoBackend {
  /** The settings that point a server at it. */
  env: Environment;
  kind: 'example' | 'simulated';
  address: string;
}
