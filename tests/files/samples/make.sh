#!/usr/bin/env bash
# Remakes the samples that LibreOffice writes, from report.html, lease.fodt and tickets.csv.
# It needs Writer, Calc and Math.
set -euo pipefail
cd "$(dirname "$0")"
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
office() { soffice --headless "-env:UserInstallation=file://$scratch/profile" "$@"; }

office --infilter='HTML (StarWriter)' --convert-to 'docx:MS Word 2007 XML' report.html
office --convert-to 'docx:MS Word 2007 XML' lease.fodt
office --convert-to pdf report.docx
office --infilter=CSV:44,34,76 --convert-to xlsx tickets.csv
echo Secret >"$scratch/locked.txt"
lock='"EncryptFile":{"type":"boolean","value":"true"}'
lock+=',"DocumentOpenPassword":{"type":"string","value":"example"}'
office --convert-to "pdf:writer_pdf_Export:{$lock}" "$scratch/locked.txt"
