#!/bin/sh
echo "shell saw $# arguments, and Node $(node --version)"
