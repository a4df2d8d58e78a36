// `npm run build [-- project...]`. Only a whole build makes the bundles; `prepare` and Nx call build.mjs alone.
import '../build/build.mjs';

if (process.argv.length === 2) await import('./pack.mjs');
