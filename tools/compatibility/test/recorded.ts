import path from 'node:path';
import { Build } from '../src/build.js';
import { Release } from '../src/releases.js';

export const PROJECT = path.resolve(import.meta.dirname, '..');
export const RELEASES = Release.allIn(path.join(PROJECT, 'releases'));
export const today = new Build(path.resolve(PROJECT, '../..'));
