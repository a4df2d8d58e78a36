#!/usr/bin/env node
import { packageInfo } from '@quarterdeck/base';
import { runProcess } from '@quarterdeck/terminal';
import { runQuarterdeck } from './cli.js';

await runProcess((args, terminal, signal) =>
  runQuarterdeck(args, { terminal, signal, root: packageInfo().root }),
);
