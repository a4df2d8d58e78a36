import fs from 'node:fs';
import path from 'node:path';
import { temporaryFolder } from '@quarterdeck/testing';
import { expect, test } from 'vitest';
import { readDeclarations } from './declarations.js';
import { packageLosses } from './package.js';

function offerOf(declarations: string, names = ['Server'], bins = ['a']) {
  const file = path.join(temporaryFolder(), 'library.d.ts');
  fs.writeFileSync(file, declarations);
  return { bins, exports: { './x': { names, ...readDeclarations(file) } } };
}

const RELEASED = `
  export interface Options { port?: number; mode?: 'a' | 'b'; log?: { write(text: string): unknown } }
  export type Old = string[];
  export declare class Server {
    #private;
    constructor(options?: {});
    get url(): string;
    start(): Promise<number>;
    stop(grace?: number | string): void;
    wait(ms?: number): void;
  }`;

test('every kind of narrowing in the declared types is a loss', () => {
  const narrowed = `
    export interface Options { mode?: 'a'; log?: { write(text: string): unknown; flush(): void } }
    export declare class Server {
      constructor(options?: {});
      start(): Promise<number | null>;
      stop(grace?: number): void;
      wait(ms: number): void;
    }`;
  expect(packageLosses(offerOf(RELEASED), offerOf(narrowed, [], []))).toEqual(
    [
      'bin a is gone',
      'the name Server is gone',
      '.url is gone',
      '.start() result[] may now be null',
      '.stop().0 no longer takes string',
      '.wait().0 no longer takes undefined',
      '.wait().0 is now required',
      'Options.port is gone',
      'Options.mode no longer takes "b"',
      'Options.log.flush is now required',
      'type Old is gone',
    ].map((loss) => expect.stringContaining(loss)),
  );
});

test('additions and wider options are none, but a missing export is', () => {
  const released = offerOf(RELEASED);
  const wider = RELEASED.replace('port?: number', 'port?: number | string; host?: string')
    .replace('#private', 'readonly port: number')
    .replace('start()', 'start(signal?: object)');
  expect(packageLosses(released, offerOf(wider, ['Server', 'More'], ['a', 'b']))).toEqual([]);
  expect(packageLosses(released, { bins: ['a'], exports: {} })).toEqual(['export ./x is gone']);
});
