#!/usr/bin/env node
import { runProcess } from '@quarterdeck/terminal';
import { runAssistant } from './cli.js';

await runProcess(runAssistant);
