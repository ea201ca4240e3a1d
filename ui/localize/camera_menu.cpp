#include "ui/localize/camera_menu.h"

#include "core/analyses/localize/settings/named_cameras.h"
#include "core/job/run_job.h"
#include "ui/common/widgets.h"

#include <QInputDialog>
#include <QMenu>

namespace warpfit::ui {

CameraMenu::CameraMenu()
{
    setObjectName("cameras");
    setText(tr("Camera"));
    setToolTip(tr("Cameras that you have named"));
    setPopupMode(QToolButton::InstantPopup);
    setMenu(new QMenu(this));
    menu()->setToolTipsVisible(true);
    connect(menu(), &QMenu::aboutToShow, this, &CameraMenu::fillMenu);
}

void CameraMenu::fillMenu()
{
    menu()->clear();
    qDeleteAll(menu()->findChildren<QMenu*>());
    std::vector<Entry> cameras;
    if (const Outcome outcome = attempt([&] { cameras = localize::namedCameras(); }); !outcome.isDone()) {
        menu()->addAction(qString(outcome.message))->setEnabled(false);
        return;
    }
    auto* forget = new QMenu(tr("Forget"), menu());
    for (const Entry& camera : cameras) {
        const QString name = qString(camera.key).replace("&", "&&");
        menu()
            ->addAction(name, this, [this, camera] { Q_EMIT chosen(camera.value); })
            ->setToolTip(toolTipOf(qString(inlineYaml(camera.value))));
        forget->addAction(name, this, [this, camera] { save(camera.key, std::nullopt); });
    }
    menu()->addSeparator();
    menu()
        ->addAction(tr("Remember This Camera…"), this, &CameraMenu::askForName)
        ->setEnabled(!m_present.entries.empty());
    menu()->addMenu(forget)->setEnabled(!cameras.empty());
}

void CameraMenu::askForName()
{
    auto* dialog = new QInputDialog(this);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle(tr("Remember This Camera"));
    dialog->setLabelText(tr("A name for this camera and its pixel size:"));
    connect(dialog, &QInputDialog::textValueSelected, this, [this, camera = m_present](const QString& name) {
        if (!name.trimmed().isEmpty())
            save(name.trimmed().toStdString(), camera);
    });
    dialog->open();
}

void CameraMenu::save(const std::string& name, const std::optional<Node>& camera)
{
    if (const Outcome outcome = attempt([&] { localize::rememberCamera(name, camera); }); !outcome.isDone())
        showError(this, tr("Cameras"), qString(outcome.message));
}

} // namespace warpfit::ui
