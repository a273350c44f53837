//! The headings of Moodle's grading worksheet, and the few of its values that matter, in the site's language.
//!
//! Each list is in the order English, Arabic, Catalan, German, Greek, Spanish, Basque, French, Galician, Italian,
//! Japanese, Korean, Lithuanian, Dutch, Portuguese, Romanian, Russian, Swedish, Turkish, Ukrainian and Chinese, with
//! repeats left out.

use super::table::normalise_heading;

/// Translations with `|` between them.
#[derive(Clone, Copy)]
pub struct Translations(&'static str);

pub const NAME: Translations = Translations(
    "Full name|الاسم كاملا|Nom complet|Vollständiger Name|Πλήρες όνομα|Nombre completo|Izen osoa|Nome completo|Nome|\
     フルネーム|전체 이름|Visas pavadinimas|Volledige naam|Nume complet|Полное имя|Fullständigt namn|Tam adı|Повна назва|全名",
);
pub const STATUS: Translations = Translations(
    "Status|الحالة|Estat|Κατάσταση|Estado|Egoera|Statut|Stato|ステータス|상태|Būsena|Статус|Durum|状态",
);
pub const GROUP: Translations = Translations(
    "Group|المجموعة|Grup|Gruppe|Ομάδα|Grupo|Taldea|Groupe|Gruppo|グループ|그룹|Grupė|Groep|Группы|Группа|Grupp|Група|小组",
);
pub const GRADE: Translations = Translations(
    "Grade|الدرجة|Qualificació|Bewertung|Βαθμός|Calificación|Kalifikazioa|Note|Cualificación|Valutazione|評点|성적|\
     Įvertinimas|Cijfer|Avaliação|Nota|Notă|Оценка|Betyg|Not|Оцінка|成绩",
);
pub const MAXIMUM: Translations = Translations(
    "Maximum grade|أعلى تقدير|Qualificació màxima|Bestwertung|Μέγιστος Βαθμός|Calificación máxima|Gehieneko kalifikazioa|\
     Note maximale|Cualificación máxima|Valutazione massima|最大評点|최대 성적|Didžiausias įvertinimas|Maximaal cijfer|\
     Nota máxima|Notă maximă|Максимальная оценка|Maxbetyg|Enyüksek not|Максимальна оцінка|最高分",
);
/// In place of the maximum, where grades are words.
pub const SCALE: Translations = Translations(
    "Scale|المقياس|Escala|Skala|Κλίμακα|Eskala|Barème|Scala|評価尺度|척도|Skalė|Schaal|Scală|Шкала|Ölçek|量表",
);
pub const CAN_CHANGE: Translations = Translations(
    "Grade can be changed|يمكن تغيير الدرجة|Es pot canviar la qualificació|Bewertung kann geändert werden|\
     Ο βαθμός μπορεί να αλλάξει|La calificación puede ser cambiada|Kalifikazioa alda daiteke|La note peut être modifiée|\
     A cualificación pode seren cambiada|La valutazione può essere cambiata|評点変更可|Įvertinimas gali būti pakeistas|\
     Het cijfer kan gewijzigd worden|A nota pode ser alterada|Nota poate fi schimbată|Оценка может быть изменена|\
     Betyg kan ändras|Not değiştirilebilir|Оцінка може бути змінена|允许更改成绩",
);
pub const NO: Translations = Translations("No|لا|Nein|Όχι|Ez|Non|아니오|Ne|Nee|Não|Nu|Нет|Nej|Hayır|Ні|否");
pub const SUBMITTED_AT: Translations = Translations(
    "Last modified (submission)|آخر تعديل (التسليم)|Darrera modificació (tramesa)|Zuletzt geändert (Abgabe)|\
     Τελευταία τροποποιημένη (υποβολή)|Última modificación (entrega)|Azken aldaketa (bidalketa)|\
     Dernière modification (travail remis)|Ultima modifica (consegna)|最終更新日時 (提出)|마지막 수정됨(제출)|\
     Paskutinį kartą keista (pateikimas)|Laatst gewijzigd (inzending)|Última atualização (submissão)|\
     Ultima modificare (a răspunsului)|Последнее изменение (ответ)|Senast modifierat (inlämning)|\
     Son düzenleme (gönderim)|Востаннє змінювалося (здача)|上次修改（作业）",
);
pub const GRADED_AT: Translations = Translations(
    "Last modified (grade)|آخر تعديل (التقدير)|Darrera modificació (qualificació)|Zuletzt geändert (Bewertung)|\
     Τελευταία τροποποίηση (βαθμολόγηση)|Última modificación (calificación)|Azken aldaketa (kalifikazioa)|\
     Dernière modification (note)|Última modificación (cualificación)|Ultima modifica (valutazione)|最終更新日時 (評定)|\
     마지막 수정됨(성적)|Laatst gewijzigd (beoordeling)|Última atualização (avaliação)|Ultima modificare (nota)|\
     Последнее изменение (оценка)|Senast modifierat (betyg)|Son düzenleme (not)|Востаннє змінювалося (оцінка)|上次修改（评分）",
);
/// It is there if anyone has a deadline of their own.
pub const DUE: Translations = Translations(
    "Due date|تاريخ الاستحقاق|Data de venciment|Fälligkeitsdatum|Οφειλόμενη ημερομηνία|Fecha de entrega|Entregatze-data|\
     Date limite|Data límite|Termine consegne|終了日時|마감 일시|Data pristatymui|Uiterste inleverdatum|\
     Data limite para submeter trabalhos|Termen de predare|Последний срок сдачи|Förfallodatum|Son teslim tarihi|\
     Кінцевий термін здачі|到期日期",
);
pub const FEEDBACK: Translations = Translations(
    "Feedback comments|تعليقات الإفادة|Comentaris de retroacció|Feedback als Kommentar|Σχόλια ανατροφοδότησης|\
     Comentarios de retroalimentación|Feedback-iruzkinak|Feedback par commentaires|Comentarios|Commenti|\
     フィードバックコメント|피드백 코멘트|Grįžtamojo ryšio komentarai|Feedback tekstvak|Feedback opmerkingen|\
     Comentários de feedback|Comentarii de feedback|Отзыв в виде комментария|Återkopplingskommentarer|\
     Geri bildirim yorumları|Відгук - коментарем|反馈意见",
);
/// How the status of one who handed nothing in starts.
pub const NO_SUBMISSION: Translations = Translations(
    "No submission|لا تسليم|No s'ha tramès|Keine Abgabe|Καμία υποβολή|Sin entrega|Ez dago bidalketarik|\
     Pas de travail remis|Sen entrega|Nessuna consegna|提出なし|제출이 없습니다|Nėra darbų|Geen ingestuurde opdracht|\
     Não submetido|Fără răspuns|Нет ответа на задание|Ingen inlämning|Gönderim yok|Не здано|没有作业",
);

impl Translations {
    pub fn normalised(self) -> Vec<String> {
        self.0.split('|').map(normalise_heading).collect()
    }
}
